package symbolizer

import (
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/symbol"
)

// A style is a layout of answers.
type style uint8

const (
	styleLLVM style = iota
	styleGNU
	styleJSON
)

// A Config is a parsed command line.
type Config struct {
	symbol.ObjectOptions
	Help, Version bool

	dialect Dialect
	object  string
	queries []string // from the command line, instead of standard input

	// How addresses are read.
	section    string // whose start they count from
	relative   bool   // they count from the image base
	adjustment uint64 // subtracted from each
	keepTagged bool   // their top byte is no arm64 tag

	// What answers show.
	style     style
	addresses bool
	functions bool
	inlines   bool
	demangle  bool
	basenames bool
	pretty    bool
	verbose   bool
}

func defaultConfig(dialect Dialect) *Config {
	c := &Config{dialect: dialect, style: styleGNU}
	c.Cache = symbol.DefaultCache()
	c.Download = true
	c.DebugNames = dialect == GNU
	if dialect == LLVM {
		c.style = styleLLVM
		c.functions = true
		c.inlines = true
		c.demangle = true
	}
	return c
}

// Parse reads a command line. Long flags may have one dash, as LLVM allows.
func Parse(dialect Dialect, args []string) (*Config, error) {
	c := defaultConfig(dialect)
	line := commandLine{flags: flagsByName(c.flags()), rest: args}
	for len(line.rest) > 0 {
		arg := line.next()
		switch {
		case arg == "--":
			c.queries = append(c.queries, line.rest...)
			line.rest = nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			c.queries = append(c.queries, arg)
		default:
			if err := line.applyFlag(arg); err != nil {
				return nil, err
			}
		}
	}
	c.Declarations = c.style == styleJSON || c.verbose
	if c.object == "" && dialect == GNU {
		c.object = "a.out"
	}
	return c, nil
}

// A commandLine is the arguments that are yet to be read, and the flags that they may name.
type commandLine struct {
	flags map[string]flag
	rest  []string
}

func (l *commandLine) next() string {
	arg := l.rest[0]
	l.rest = l.rest[1:]
	return arg
}

func (l *commandLine) applyFlag(arg string) error {
	name, value, hasValue := l.splitFlag(arg)
	f, known := l.flags[name]
	switch {
	case !known:
		return fmt.Errorf("the flag %s is not supported", arg)
	case f.value == noValue && hasValue:
		return fmt.Errorf("%s: the flag takes no value", arg)
	case f.value == needsValue && !hasValue && len(l.rest) == 0:
		return fmt.Errorf("%s: the flag needs a value", arg)
	case f.value == needsValue && !hasValue:
		value = l.next()
	}
	if err := f.set(value); err != nil {
		return fmt.Errorf("%s: %w", arg, err)
	}
	return nil
}

// splitFlag takes apart --name=value, a letter with its value such as -eFILE, or a group of letters such as -fCe.
// The remainder of a group becomes the next argument.
func (l *commandLine) splitFlag(arg string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
	if _, known := l.flags[name]; known {
		return name, value, hasValue
	}
	letter, remainder := arg[1:2], arg[2:]
	f, known := l.flags[letter]
	switch {
	case !known:
		return name, value, hasValue
	case f.value == needsValue:
		return letter, remainder, true
	}
	l.rest = append([]string{"-" + remainder}, l.rest...)
	return letter, "", false
}
