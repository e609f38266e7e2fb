package profile_test

import (
	"fmt"
	"regexp"

	"github.com/stackloom/stackloom/profile"
)

// sampled stands in for the result of stackloom.Analyze. It has a sample of each stack, which is given from its root.
func sampled(stacks ...[]string) *profile.Profile {
	p := &profile.Profile{Events: []profile.Event{{Name: "samples"}}, Threads: []profile.Thread{{}}}
	for _, names := range stacks {
		s := profile.Sample{Weight: 1}
		for _, name := range names {
			line := profile.Line{Function: profile.FunctionID(len(p.Functions))}
			p.Functions = append(p.Functions, profile.Function{Name: name, Module: profile.NoModule})
			s.Stack = p.Stacks.Push(s.Stack, profile.FrameID(len(p.Frames)))
			p.Frames = append(p.Frames, profile.Frame{Module: profile.NoModule, Lines: []profile.Line{line}})
		}
		_ = p.Events[0].Add(&s)
		p.Samples = append(p.Samples, s)
	}
	return p
}

func ExampleProfile_Transform() {
	p := sampled([]string{"main", "parse", "parse", "lex", "malloc"}, []string{"main", "print"})

	parsing := p.Transform(profile.Transform{
		Focus:             []*regexp.Regexp{regexp.MustCompile("^parse$")},
		CollapseRecursion: true,
		Own:               true,
	})
	for _, s := range parsing.Samples {
		fmt.Println(parsing.Names(s.Stack)) // innermost first
	}
	// Output: [lex parse]
}

func ExampleDigest() {
	digest := sampled([]string{"main", "parse", "lex"}, []string{"main", "parse"}, []string{"main", "print"}).Digest()

	for _, function := range []string{"parse", "print"} {
		focus := profile.Transform{Focus: []*regexp.Regexp{regexp.MustCompile(function)}}
		weights := digest.CallTree(focus, profile.ByFunction).Weights(profile.Measure{})
		fmt.Println(function, weights.Totals[0])
	}
	// Output:
	// parse 2
	// print 1
}
