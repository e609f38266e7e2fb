package cli

import (
	"regexp"

	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/symbol/model"
)

// A filterMaker is model.Include or model.Exclude.
type filterMaker func(scope model.Scope, patterns ...string) (model.Filter, error)

// A filterFlag selects functions by regular expressions.
type filterFlag struct {
	name      string
	scope     model.Scope
	newFilter filterMaker
	patterns  *[]string
}

type filterFlags []filterFlag

func addFilterFlags(flags *pflag.FlagSet) filterFlags {
	var all filterFlags
	add := func(name string, newFilter filterMaker, scope model.Scope, help string) {
		patterns := flags.StringArray(name, nil, help)
		all = append(all, filterFlag{name: name, scope: scope, newFilter: newFilter, patterns: patterns})
	}
	addPair := func(suffix string, scope model.Scope, subject string) {
		condition := "whose " + subject + " matches `REGEX`"
		add("include-"+suffix, model.Include, scope, "only functions "+condition+" (repeatable)")
		add("exclude-"+suffix, model.Exclude, scope, "no functions "+condition)
	}
	addPair("function", model.InFunction, "demangled name")
	addPair("source", model.InSource, "file or file:line")
	addPair("binary", model.InBinary, "binary's path")
	add("include", model.Include, model.Everywhere, "only functions whose name, source and binary all match `REGEX`")
	add("exclude", model.Exclude, model.Everywhere, "no functions whose name, source or binary matches `REGEX`")
	return all
}

// compile returns a filter for each flag that was given.
func (all filterFlags) compile() (model.Filters, error) {
	var filters model.Filters
	for _, flag := range all {
		if len(*flag.patterns) == 0 {
			continue
		}
		for _, pattern := range *flag.patterns {
			if _, err := regexp.Compile(pattern); err != nil {
				return nil, badPattern(flag.name, pattern, err)
			}
		}
		filter, err := flag.newFilter(flag.scope, *flag.patterns...)
		if err != nil {
			return nil, usagef("--%s: %v", flag.name, err)
		}
		filters = append(filters, filter)
	}
	return filters, nil
}
