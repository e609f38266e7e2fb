package viewer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/profile"
)

// An action is a kind of transform, named as its flag on the command line.
type action string

const (
	focus             action = "focus"
	ignore            action = "ignore"
	collapse          action = "collapse"
	collapseRecursion action = "collapse-recursion"
	ownOnly           action = "own"
)

func (a action) hasFunction() bool { return a == focus || a == ignore || a == collapse }

// A trailStep is one transform that the user chose. In the address it is "focus_ID" or "own", with dots between steps.
type trailStep struct {
	text     string
	action   action
	function profile.Place // for the actions that have one
}

// parseTrail leaves out the steps that it cannot read, and those whose function no recording has.
func (v *shownProfile) parseTrail(trail string) (steps []trailStep) {
	for text := range strings.SplitSeq(trail, ".") {
		name, digits, _ := strings.Cut(text, "_")
		step := trailStep{text: text, action: action(name)}
		isValid := step.action == collapseRecursion || step.action == ownOnly
		if step.action.hasFunction() {
			id, _ := strconv.ParseInt(digits, 10, 64)
			step.function, isValid = v.findOnEitherSide(functionID(id))
		}
		if isValid {
			steps = append(steps, step)
		}
	}
	return steps
}

func (v *shownProfile) findOnEitherSide(id functionID) (profile.Place, bool) {
	for _, side := range []*shownProfile{v, v.other} {
		if side != nil && side.catalogue().has(id) {
			c := side.catalogue()
			return c.places[c.indexOf[id]], true
		}
	}
	return profile.Place{}, false
}

// pattern matches the step's function, as a value of its flag.
func (s trailStep) pattern() string {
	var pattern strings.Builder
	for _, letter := range s.function.Name {
		if unicode.IsPrint(letter) {
			pattern.WriteString(regexp.QuoteMeta(string(letter)))
		} else { // it may be pasted into a terminal
			fmt.Fprintf(&pattern, `\x{%x}`, letter)
		}
	}
	return "^" + pattern.String() + "$"
}

// transformOf adds steps to the command line's transform. A focus replaces any earlier one,
// as a second pattern would widen it.
func (v *shownProfile) transformOf(steps []trailStep) profile.Transform {
	t := v.Given
	t.ShortName = func(title string) string { return v.plainNames()[title] }
	for _, step := range steps {
		pattern := []*regexp.Regexp{regexp.MustCompile(step.pattern())}
		switch step.action {
		case focus:
			t.Focus = pattern
		case ignore:
			t.Ignore = slices.Concat(t.Ignore, pattern)
		case collapse:
			t.Collapse = slices.Concat(t.Collapse, pattern)
		case collapseRecursion:
			t.CollapseRecursion = true
		case ownOnly:
			t.Own = true
		}
	}
	return t
}

// transformTables are what all transforms of a profile start from.
type transformTables struct {
	digest     func() *profile.Digest
	plainNames func() map[string]string // by title; patterns match these too, as on the command line
	reshaped   *recent[*shownProfile]   // by trail
}

func newTransformTables(p *profile.Profile) transformTables {
	const keptTrails = 6 // for undoing a step, and for those that the menu asks about ahead
	return transformTables{
		digest:     sync.OnceValue(p.Digest),
		plainNames: sync.OnceValue(func() map[string]string { return shortname.PlainNames(p) }),
		reshaped:   newRecent[*shownProfile](keptTrails),
	}
}

// under returns the profile as it is after the transforms of the command line and of a trail.
// Its trees and weights are transformed. Its samples, tracks and quality stay those of the recording.
func (v *shownProfile) under(trail string) *shownProfile {
	steps := v.parseTrail(trail)
	if len(steps) == 0 && v.Given.ChangesNothing() {
		return v
	}
	return v.reshaped.get(trail, func() *shownProfile {
		if v.other == nil {
			return v.reshape(steps)
		}
		var other *shownProfile
		var both sync.WaitGroup
		both.Go(func() { other = v.other.reshape(steps) })
		own := v.reshape(steps)
		both.Wait()
		own.other = other
		other.other = own
		return own
	})
}

func (v *shownProfile) reshape(steps []trailStep) *shownProfile {
	transform := v.transformOf(steps)
	tree := v.digest().CallTree(transform, profile.ByFunction)
	r := *v
	r.trail = steps
	r.transformed = tree
	r.timelineTree = sync.OnceValue(func() timelineTree { return r.transformedTimelineTree(transform) })
	r.tree = tree.BySample()
	go r.tree.Children(0) // every graph needs the lists, which can be made while the tree is weighed
	r.inferred = tree.MostlyInferred()
	r.selections = newRecent[*selection](1)
	r.toFunctions = v.regroupingInto(tree)
	r.toLines = sync.OnceValue(func() regrouping {
		return v.regroupingInto(v.digest().CallTree(transform, profile.ByLine))
	})
	r.byEvent = slices.Clone(v.byEvent)
	for event := range r.byEvent {
		measure := v.measure(profile.EventID(event))
		r.byEvent[event].weights = sync.OnceValue(func() *profile.Weights { return tree.Weights(measure) })
	}
	return &r
}

// regroupingInto relies on all the samples of one node of the line tree faring alike in a transform.
func (v *shownProfile) regroupingInto(tree *profile.TransformedTree) regrouping {
	return func(lineWeights []uint64) *profile.Weights {
		examples := v.lineTree().examples
		self := make([]uint64, tree.Len())
		for lineNode, weight := range lineWeights {
			if weight == 0 {
				continue
			}
			if node, kept := tree.NodeOf(int(examples[lineNode])); kept {
				self[node] += weight
			}
		}
		return tree.Weigh(self)
	}
}
