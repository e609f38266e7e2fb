package profile

import (
	"fmt"
	"regexp"
	"slices"
)

// A Transform reshapes stacks. Its steps apply in the order of its fields, and the zero value changes nothing.
//
// A function, inlined or not, matches a list of patterns if one of them matches its full name, its title
// or its ShortName.
// The examples show what becomes of "main;a;a;b".
type Transform struct {
	// Ignore drops the samples whose stack has a match.
	Ignore []*regexp.Regexp
	// Focus keeps the samples whose stack has a match, and roots them at the outermost one: "a;a;b", with a.
	Focus []*regexp.Regexp
	// Collapse hides what the outermost match calls: "main;a", with a.
	Collapse []*regexp.Regexp
	// CollapseRecursion keeps only the innermost call of a function that calls itself: "main;a;b".
	// The functions through which it does so go too, so "main;a;x;a;b" gives the same.
	CollapseRecursion bool
	// Own keeps only the user's own code. A stack without any becomes NoOwnCodeName.
	Own bool
	// OwnCode says which code that is, as for Profile.OwnCode.
	OwnCode []*regexp.Regexp
	// ShortName, if set, returns another name for a title, or "" if there is none.
	ShortName func(title string) string
}

// ChangesNothing reports whether the transform has no step.
func (t *Transform) ChangesNothing() bool {
	return len(t.Ignore)+len(t.Focus)+len(t.Collapse) == 0 && !t.CollapseRecursion && !t.Own
}

// A derivation is how Profile.Transform made a profile.
type derivation struct {
	from, result *Profile // a copy of result may have been changed, so none of this holds for it
	transform    Transform
	reshaping    *reshaping
}

func (p *Profile) derivation() *derivation {
	if p.derived == nil || p.derived.result != p {
		return nil
	}
	return p.derived
}

// Transform returns the profile with the stacks of its samples and sleeps reshaped, and leaves this one as it is.
// Samples keep their stop reasons, and the events' totals are those of the samples that remain.
//
// Select and Merge first: only the result itself knows the time of the samples that were dropped, which its
// WithWallClock needs. To try many transforms on one profile, use a Digest, which copies no samples.
func (p *Profile) Transform(t Transform) *Profile {
	if t.ChangesNothing() {
		return p
	}
	r := newGroundwork(p).reshape(&t, uniqueStacks)
	result := r.result
	result.Samples = r.applyToAll(p.Samples)
	result.Sleeps = r.applyToAll(p.Sleeps)
	if len(result.Samples) < len(p.Samples) {
		result.recount()
	}
	if warning := r.doubtAboutFocus(p); warning != "" {
		result.Warnings = append(slices.Clip(p.Warnings), warning)
	}
	result.derived = &derivation{from: p, result: result, transform: t, reshaping: r}
	return result
}

// recount replaces the events by ones with the totals of the samples.
func (p *Profile) recount() {
	p.Events = slices.Clone(p.Events)
	for i := range p.Events {
		p.Events[i].Samples = 0
		p.Events[i].Weight = 0
	}
	for i := range p.Samples {
		s := &p.Samples[i]
		_ = p.Events[s.Event].Add(s) // a part of a sum cannot overflow
	}
}

// doubtAboutFocus warns if many samples were dropped whose missing callers may have matched.
func (r *reshaping) doubtAboutFocus(from *Profile) string {
	if !r.focuses {
		return ""
	}
	var kept, doubtful int
	for i := range from.Samples {
		s := &from.Samples[i]
		switch {
		case s.Flags&Derived != 0 && s.Event != 0: // counted with another event
		case r.keeps(s.Stack):
			kept += s.Count()
		case from.LacksCallers(s) && !r.ignores(s.Stack):
			doubtful += s.Count()
		}
	}
	if doubtful <= kept/100 {
		return ""
	}
	return fmt.Sprintf("the focus keeps %d of the samples and may miss up to %d more, whose stacks are incomplete",
		kept, doubtful)
}

// Untransformed returns the samples of a result of Transform with the stacks that they had before.
// Those show how far the samples can be trusted. Any other profile is returned as it is.
func (p *Profile) Untransformed() *Profile {
	d := p.derivation()
	if d == nil {
		return p
	}
	before := *d.from
	before.Events = p.Events
	before.Warnings = p.Warnings
	if len(p.Samples) < len(before.Samples) || len(p.Sleeps) < len(before.Sleeps) {
		isDropped := func(s Sample) bool { return !d.reshaping.keeps(s.Stack) }
		before.Samples = slices.DeleteFunc(slices.Clone(before.Samples), isDropped)
		before.Sleeps = slices.DeleteFunc(slices.Clone(before.Sleeps), isDropped)
	}
	return &before
}

// withWallClock shares out the time before samples are dropped, or their neighbours would get theirs.
func (d *derivation) withWallClock() (*Profile, EventID, error) {
	with, wall, err := d.from.WithWallClock()
	if err != nil {
		return nil, 0, err
	}
	return with.Transform(d.transform), wall, nil
}

// LacksCallers reports whether a sample's stack is to be shown under IncompleteName.
func (p *Profile) LacksCallers(s *Sample) bool { return s.Stop.Incomplete() && !p.Focused }
