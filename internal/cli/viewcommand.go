package cli

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/internal/viewer"
	"github.com/stackloom/stackloom/profile"
)

// optionsWithTransforms hands the transform flags to the viewer, which joins them with those that are chosen in it.
// Were they applied first, the result could differ from that of one command with all of them.
func (s *analysis) optionsWithTransforms(command []string, profiles ...*profile.Profile) viewer.Options {
	options := s.viewerOptions()
	options.Command = s.repeatFlags(command)
	options.Given = s.transform
	for _, p := range profiles {
		t, _ := s.transformFor(p, func(string) {}) // reshape reports what is wrong
		options.Given.Ignore = slices.Concat(options.Given.Ignore, t.Ignore)
		options.Given.Focus = slices.Concat(options.Given.Focus, t.Focus)
		options.Given.Collapse = slices.Concat(options.Given.Collapse, t.Collapse)
	}
	return options
}

// repeatFlags adds the flags that were given to the first words of a command, except those for the viewer alone.
func (s *analysis) repeatFlags(words []string) viewer.Command {
	command := viewer.Command{Words: slices.Clip(words)}
	command.From, command.To, _ = parseTimeSpan(s.timeSpan) // both are 0 without the flag
	s.flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "view", "port", "no-open", "input", "before", "after":
		case "own", "collapse-recursion":
			if flag.Value.String() == "true" {
				command.Transforms = append(command.Transforms, viewer.Flag{Name: flag.Name})
			}
		case "ignore", "focus", "collapse":
			for _, value := range valuesOf(flag) {
				command.Transforms = append(command.Transforms, viewer.Flag{Name: flag.Name, Value: value})
			}
		default:
			for _, value := range valuesOf(flag) {
				command.Words = append(command.Words, "--"+flag.Name+"="+value)
			}
		}
	})
	return command
}

func valuesOf(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

func reportCommandLine(paths []string) []string {
	return slices.Concat([]string{"stackloom", "report"}, paths)
}

func diffCommandLine(before, after []string) []string {
	if len(before) == 1 && len(after) == 1 {
		return []string{"stackloom", "diff", before[0], after[0]}
	}
	return slices.Concat([]string{"stackloom", "diff", "--before"}, before, []string{"--after"}, after)
}
