package viewer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

// A Command is the command line that reports on what the viewer shows.
type Command struct {
	Words      []string // the program, its files, and all flags but those in Transforms
	Transforms []Flag   // those that Options.Given was made from
	From, To   int64    // the time that Words select, as in profile.Filter
}

// A Flag is one of a command line. Its name has no dashes, and a switch has no value.
type Flag struct{ Name, Value string }

func (f Flag) words() []string {
	if f.Value == "" {
		return []string{"--" + f.Name}
	}
	return []string{"--" + f.Name, f.Value}
}

// A crumb is one transform as the page lists it.
type crumb struct {
	Step     string     `json:"step"` // as in the address; empty if it is from the command line
	Action   string     `json:"action"`
	Pattern  string     `json:"pattern"`
	Function *placeInfo `json:"function"`
	Replaced bool       `json:"replaced"` // by a later focus

	flag Flag
}

// describeTrail answers with the transforms that are in force, and a command that has the same ones
// and the same selection.
func (v *shownProfile) describeTrail(q *query) any {
	crumbs := v.listCrumbs()
	words := v.withSelection(slices.Concat(v.Command.Words, v.eventFlag(q)), q)
	for _, c := range crumbs {
		if !c.Replaced {
			words = append(words, c.flag.words()...)
		}
	}
	warning := ""
	if v.transformed != nil {
		warning = v.transformed.Warning
	}
	return object{"crumbs": crumbs, "command": joinForShell(words), "leftOut": v.leftOut(q), "warning": warning}
}

func (v *shownProfile) listCrumbs() []crumb {
	crumbs := []crumb{}
	for _, flag := range v.Command.Transforms {
		crumbs = append(crumbs, crumb{Action: flag.Name, Pattern: text.Printable(flag.Value), flag: flag})
	}
	for _, step := range v.trail {
		c := crumb{Step: step.text, Action: string(step.action), flag: Flag{Name: string(step.action)}}
		if step.action.hasFunction() {
			function := v.describePlace(step.function)
			c.Function = &function
			c.flag.Value = step.pattern()
		}
		for i := range crumbs {
			if step.action == focus && crumbs[i].Action == string(focus) {
				crumbs[i].Replaced = true
			}
		}
		crumbs = append(crumbs, c)
	}
	return crumbs
}

// eventFlag returns the words that choose the event, where there is a choice.
func (v *shownProfile) eventFlag(q *query) []string {
	switch {
	case len(v.Events) == 1:
		return nil
	case v.hasSleeps && v.Events[q.event].IsWallClock():
		return []string{"--weight", "wall"}
	}
	return []string{"--event", v.Events[q.event].Name}
}

var plainWord = regexp.MustCompile(`^[\w/.,:+-][\w/.,:+=-]*$`)

func joinForShell(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = text.SingleQuoted(word)
		}
	}
	return strings.Join(quoted, " ")
}
