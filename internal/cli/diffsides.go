package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/internal/text"
)

// diffSides collects --before and --after. A shell turns "--before a*.data" into one
// value and further arguments, so each argument belongs to the last of those flags before it.
type diffSides struct {
	flags *pflag.FlagSet
	named []sideFile
}

// A sideFile is one use of --before or --after.
type sideFile struct {
	flag, path   string
	nextArgument int // the index of the argument that follows it
}

// A sideFlag is the pflag.Value of --before or --after.
type sideFlag struct {
	name  string
	sides *diffSides
}

func (f sideFlag) String() string { return "" }
func (f sideFlag) Type() string   { return "stringArray" }

func (f sideFlag) Set(path string) error {
	f.sides.named = append(f.sides.named, sideFile{flag: f.name, path: path, nextArgument: f.sides.flags.NArg()})
	return nil
}

func addSideFlags(flags *pflag.FlagSet) *diffSides {
	sides := &diffSides{flags: flags}
	for _, name := range []string{"before", "after"} {
		help := "`FILE` holds runs " + name + " the change; more files may follow"
		flags.Var(sideFlag{name: name, sides: sides}, name, help)
	}
	return sides
}

// paths returns the files of both sides.
func (s *diffSides) paths(args []string) (before, after []string, err error) {
	if len(s.named) == 0 {
		if len(args) != 2 {
			return nil, nil, usagef("diff takes BEFORE AFTER, but was given %s; "+
				"for several runs, write --before FILE... --after FILE...", text.Plural(len(args), "argument"))
		}
		return args[:1], args[1:], nil
	}
	if stray := args[:s.named[0].nextArgument]; len(stray) > 0 {
		return nil, nil, usagef("%s is on neither side: put it after --before or --after", strings.Join(stray, ", "))
	}
	files := map[string][]string{}
	for i, file := range s.named {
		end := len(args)
		if i+1 < len(s.named) {
			end = s.named[i+1].nextArgument
		}
		files[file.flag] = slices.Concat(files[file.flag], []string{file.path}, args[file.nextArgument:end])
	}
	if len(files) < 2 {
		return nil, nil, usagef("diff needs both --before and --after")
	}
	return files["before"], files["after"], nil
}
