package cli

import (
	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/symbol/model"
)

// addFilterFlags adds the flags that select functions, and returns what reads them.
func addFilterFlags(flags *pflag.FlagSet) func() (model.Filters, error) {
	type option struct {
		name     string
		scope    model.Scope
		make     func(model.Scope, ...string) (model.Filter, error)
		patterns *[]string
	}
	var options []option
	for _, s := range []struct {
		suffix, what string
		scope        model.Scope
	}{
		{"-function", "whose demangled name matches", model.InFunction},
		{"-source", "whose file or file:line matches", model.InSource},
		{"-binary", "whose binary's path matches", model.InBinary},
	} {
		options = append(options,
			option{"include" + s.suffix, s.scope, model.Include, flags.StringArray("include"+s.suffix, nil, "only functions "+s.what+" `REGEX` (repeatable)")},
			option{"exclude" + s.suffix, s.scope, model.Exclude, flags.StringArray("exclude"+s.suffix, nil, "no functions "+s.what+" `REGEX`")})
	}
	options = append(options,
		option{"include", model.Everywhere, model.Include, flags.StringArray("include", nil, "only functions whose name, source and binary all match `REGEX`")},
		option{"exclude", model.Everywhere, model.Exclude, flags.StringArray("exclude", nil, "no functions whose name, source or binary matches `REGEX`")})
	return func() (filters model.Filters, err error) {
		for _, o := range options {
			if flags.Changed(o.name) {
				filter, err := o.make(o.scope, *o.patterns...)
				if err != nil {
					return nil, usagef("--%s: %v", o.name, err)
				}
				filters = append(filters, filter)
			}
		}
		return filters, nil
	}
}
