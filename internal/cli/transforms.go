package cli

import (
	"regexp"

	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A patternFlag is a repeatable flag whose values are regular expressions.
type patternFlag struct {
	name     string
	typed    *[]string
	compiled *[]*regexp.Regexp
	subject  subject
}

// addTransformFlags adds the flags that fill in a transform, and returns those that are yet to be compiled.
func addTransformFlags(flags *pflag.FlagSet, t *profile.Transform) (all []patternFlag) {
	add := func(name string, compiled *[]*regexp.Regexp, subject subject, help string) {
		typed := flags.StringArray(name, nil, help)
		all = append(all, patternFlag{name: name, typed: typed, compiled: compiled, subject: subject})
	}
	add("ignore", &t.Ignore, functionTitles, "drop the samples whose stack has a function that matches `REGEX`")
	add("focus", &t.Focus, functionTitles, "only samples whose stack has a match of `REGEX`, which becomes their root")
	add("collapse", &t.Collapse, functionTitles, "hide what the functions that match `REGEX` call")
	flags.BoolVar(&t.CollapseRecursion, "collapse-recursion", false, "show a function that calls itself once")
	flags.BoolVar(&t.Own, "own", false, "only your own code, which is charged for all that it calls")
	add("own-code", &t.OwnCode, sourceFiles|binaries, "own code is that whose source or binary path matches `REGEX`")
	return all
}

// check compiles the patterns for paths. Those for functions wait for a profile, since they may be names in it.
func (f patternFlag) check() error {
	*f.compiled = nil
	for _, text := range *f.typed {
		if text == "" {
			return usagef("--%s: an empty pattern would match everything", f.name)
		}
		if f.subject == functionTitles {
			continue
		}
		pattern, err := regexp.Compile(text)
		if err != nil {
			return badPattern(f.name, text, err)
		}
		*f.compiled = append(*f.compiled, pattern)
	}
	return nil
}

// transformFor completes the transform with the patterns for the functions of a profile.
func (s *analysis) transformFor(p *profile.Profile, warn func(string)) (profile.Transform, error) {
	names := newNameList(p)
	t := s.transform
	t.ShortName = names.plainName
	lists := map[string]*[]*regexp.Regexp{"ignore": &t.Ignore, "focus": &t.Focus, "collapse": &t.Collapse}
	for _, flag := range s.transformFlags {
		if flag.subject != functionTitles {
			warnOfUnmatched(p, flag.name, *flag.typed, flag.subject, warn)
			continue
		}
		for _, text := range *flag.typed {
			pattern, err := regexp.Compile(names.expressionFor(text))
			if err != nil && s.isOneOfSeveral && hasPairedBrackets(text) { // it may be a name in another profile
				pattern, err = regexp.Compile(regexp.QuoteMeta(text))
			}
			if err != nil {
				return t, badPattern(flag.name, text, err)
			}
			if !names.hasMatch(pattern) {
				warnOfUnmatched(p, flag.name, []string{text}, flag.subject, warn)
			}
			*lists[flag.name] = append(*lists[flag.name], pattern)
		}
	}
	return t, nil
}

func badPattern(flag, pattern string, cause error) error {
	return usagef("--%s: pattern %q: %v; to match it as plain text, write %s",
		flag, pattern, cause, text.SingleQuoted(regexp.QuoteMeta(pattern)))
}

// compilePatterns checks the patterns of all flags, and completes the filters and the transform.
func (s *analysis) compilePatterns() (err error) {
	for _, flag := range s.transformFlags {
		if err := flag.check(); err != nil {
			return err
		}
	}
	s.functionFilters, err = s.filters.compile()
	return err
}

// reshape applies the filters on functions, the wall clock and the transform. The wall clock has to come before
// any samples are dropped, since it shares out a thread's time among those that there are.
func (s *analysis) reshape(p *profile.Profile, warn func(string)) (*profile.Profile, error) {
	whole := p
	if len(s.functionFilters) > 0 {
		p = p.SelectFunctions(s.functionFilters)
	}
	p, err := s.applyWallClock(p)
	if err != nil {
		return nil, err
	}
	if len(p.Samples) == 0 && len(p.Sleeps) == 0 {
		warn(s.explainEmptiness(p))
		return p, nil
	}
	for _, flag := range s.filters {
		warnOfUnmatched(whole, flag.name, *flag.patterns, subjectOf(flag.scope), warn)
	}
	transform, err := s.transformFor(p, warn)
	if err != nil {
		return nil, err
	}
	if s.viewerTransforms {
		return p, nil
	}
	p = p.Transform(transform)
	if len(p.Samples) == 0 && len(p.Sleeps) == 0 {
		warn("no sample passes --ignore and --focus")
	}
	return p, nil
}
