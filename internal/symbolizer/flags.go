// Package symbolizer speaks the command lines and protocols of llvm-symbolizer and GNU addr2line.
package symbolizer

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/symbol"
)

// A Dialect is the program that is being stood in for.
type Dialect uint8

// The dialects.
const (
	LLVM          Dialect = iota // llvm-symbolizer
	GNU                          // addr2line of binutils
	LLVMAddr2line                // LLVM's flags with GNU's defaults
)

// DialectOf tells the dialect from a program's name, which may have a target before it and a version after it.
func DialectOf(program string) (Dialect, bool) {
	switch name := strings.ToLower(pathname.Base(program)); {
	case strings.Contains(name, "llvm-addr2line"):
		return LLVMAddr2line, true
	case strings.Contains(name, "addr2line"):
		return GNU, true
	default:
		return LLVM, strings.Contains(name, "symbolizer")
	}
}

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

	dialect                                  Dialect
	style                                    style
	object, section                          string
	adjustment                               uint64
	functions, inlines, demangle             bool
	addresses, pretty, basenames, keepTagged bool
	verbose, relative                        bool
	queries                                  []string // from the command line, instead of standard input
}

type valueKind uint8

const (
	noValue valueKind = iota
	needsValue
	mayHaveValue // only after "="
)

type flag struct {
	names string // a single letter may be grouped with others
	value valueKind
	help  string
	set   func(c *Config, value string) error
}

func turn(field func(*Config) *bool, on bool) func(*Config, string) error {
	return func(c *Config, value string) (err error) {
		if *field(c) = on; value != "" {
			*field(c), err = strconv.ParseBool(value)
		}
		return err
	}
}

func store(field func(*Config) *string) func(*Config, string) error {
	return func(c *Config, value string) error { *field(c) = value; return nil }
}

func oneOf(choices []string, set func(c *Config, choice int)) func(*Config, string) error {
	return func(c *Config, value string) error {
		choice := slices.IndexFunc(choices, func(s string) bool { return strings.EqualFold(s, value) })
		if choice < 0 {
			return fmt.Errorf("it is one of %s", strings.Trim(strings.Join(choices, ", "), ", "))
		}
		set(c, choice)
		return nil
	}
}

// holds is for flags that ask for what is so anyway, whatever their value.
func holds(*Config, string) error { return nil }

func flagsOf(dialect Dialect) []flag {
	inlines, demangle := func(c *Config) *bool { return &c.inlines }, func(c *Config) *bool { return &c.demangle }
	flags := []flag{
		{"e exe obj", needsValue, "the binary or debug file", store(func(c *Config) *string { return &c.object })},
		{"a addresses print-address", noValue, "print each address", turn(func(c *Config) *bool { return &c.addresses }, true)},
		{"i inlines inlining", mayHaveValue, "print inlined functions", turn(inlines, true)},
		{"p pretty-print", noValue, "print each frame on one line", turn(func(c *Config) *bool { return &c.pretty }, true)},
		{"s basenames", noValue, "print file names without their folders", turn(func(c *Config) *bool { return &c.basenames }, true)},
		{"f functions", mayHaveValue, "print functions: linkage, short or none", oneOf([]string{"", "linkage", "short", "none"}, func(c *Config, choice int) {
			c.functions, c.ShortNames = choice < 3, choice == 2
		})},
		{"symbols debug-file-directory fallback-debug-path", needsValue, "look for debug files in this folder too", func(c *Config, folder string) error {
			c.Paths = append(c.Paths, folder)
			return nil
		}},
		{"sysroot", needsValue, "look for debug files in this copy of a file system", store(func(c *Config) *string { return &c.Sysroot })},
		{"h help", noValue, "print this text", turn(func(c *Config) *bool { return &c.Help }, true)},
		{"v V version", noValue, "print the version", turn(func(c *Config) *bool { return &c.Version }, true)},
	}
	if dialect == GNU {
		return append(flags,
			flag{"C demangle", mayHaveValue, "demangle: auto, gnu-v3, rust or none", oneOf([]string{"", "auto", "gnu-v3", "rust", "none"}, func(c *Config, choice int) { c.demangle = choice < 4 })},
			flag{"j section", needsValue, "addresses count from this section", store(func(c *Config) *string { return &c.section })},
			flag{"R recurse-limit recursion-limit", noValue, "limit the work of demangling, as always", holds})
	}
	debuginfod := func(c *Config) *bool { return &c.Download }
	return append(flags,
		flag{"no-inlines", noValue, "print no inlined functions", turn(inlines, false)},
		flag{"C demangle", mayHaveValue, "demangle C++ and Rust names", turn(demangle, true)},
		flag{"no-demangle", noValue, "leave names mangled", turn(demangle, false)},
		flag{"output-style", needsValue, "LLVM, GNU or JSON", oneOf([]string{"LLVM", "GNU", "JSON"}, func(c *Config, choice int) { c.style = style(choice) })},
		flag{"verbose", noValue, "print each field on a line of its own", turn(func(c *Config) *bool { return &c.verbose }, true)},
		flag{"adjust-vma", needsValue, "subtract this from each address", func(c *Config, value string) (err error) {
			c.adjustment, err = strconv.ParseUint(value, 0, 64)
			return errors.Unwrap(err)
		}},
		flag{"build-id", needsValue, "find the file by its build id", func(c *Config, value string) (err error) {
			c.ID, err = hex.DecodeString(value)
			return err
		}},
		flag{"dwp", needsValue, "the package of split DWARF", store(func(c *Config) *string { return &c.Package })},
		flag{"debuginfod", noValue, "ask the servers of $DEBUGINFOD_URLS (the default)", turn(debuginfod, true)},
		flag{"no-debuginfod", noValue, "ask no server", turn(debuginfod, false)},
		flag{"no-untag-addresses", noValue, "keep the top byte of arm64 addresses", turn(func(c *Config) *bool { return &c.keepTagged }, true)},
		flag{"relative-address", noValue, "addresses count from the image base, which for ELF is 0", turn(func(c *Config) *bool { return &c.relative }, true)},
		flag{"default-arch", needsValue, "the architecture to take from a file with several; ELF files have one", holds},
		flag{"use-symbol-table", mayHaveValue, "let the symbol table name functions, as always", oneOf([]string{"", "true", "1"}, func(*Config, int) {})})
}

// Usage lists a dialect's flags.
func Usage(dialect Dialect) string {
	var out strings.Builder
	for _, f := range flagsOf(dialect) {
		var names []string
		for name := range strings.FieldsSeq(f.names) {
			names = append(names, "--"[:min(len(name), 2)]+name)
		}
		fmt.Fprintf(&out, "  %s%s\n        %s\n", strings.Join(names, ", "), [...]string{"", " VALUE", "[=VALUE]"}[f.value], f.help)
	}
	return out.String()
}

// Parse reads a command line. Long flags may have one dash, as LLVM allows.
func Parse(dialect Dialect, args []string) (*Config, error) {
	c := &Config{dialect: dialect, style: styleGNU}
	if c.Cache, c.Download, c.DebugNames = symbol.DefaultCache(), true, dialect == GNU; dialect == LLVM {
		c.style, c.functions, c.inlines, c.demangle = styleLLVM, true, true, true
	}
	flags := map[string]flag{}
	for _, f := range flagsOf(dialect) {
		for name := range strings.FieldsSeq(f.names) {
			flags[name] = f
		}
	}
	for len(args) > 0 {
		arg := args[0]
		if args = args[1:]; arg == "--" {
			c.queries, args = append(c.queries, args...), nil
			continue
		} else if len(arg) < 2 || arg[0] != '-' {
			c.queries = append(c.queries, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		f, known := flags[name]
		if letter, isLetter := flags[arg[1:2]]; !known && isLetter { // a group such as -fCe, or a letter and its value
			if f, known, value, hasValue = letter, true, arg[2:], true; f.value != needsValue {
				args, value, hasValue = slices.Insert(slices.Clone(args), 0, "-"+arg[2:]), "", false
			}
		}
		switch {
		case !known:
			return nil, fmt.Errorf("the flag %s is not supported", arg)
		case f.value == noValue && hasValue:
			return nil, fmt.Errorf("%s: the flag takes no value", arg)
		case f.value == needsValue && !hasValue && len(args) == 0:
			return nil, fmt.Errorf("%s: the flag needs a value", arg)
		case f.value == needsValue && !hasValue:
			value, args = args[0], args[1:]
		}
		if err := f.set(c, value); err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
	}
	if c.Declarations = c.style == styleJSON || c.verbose; c.object == "" && dialect == GNU {
		c.object = "a.out"
	}
	return c, nil
}
