package symbolizer

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

type valueKind uint8

const (
	noValue valueKind = iota
	needsValue
	mayHaveValue // only after "="
)

// valueHints follow a flag's names in the help.
var valueHints = [...]string{noValue: "", needsValue: " VALUE", mayHaveValue: "[=VALUE]"}

type flag struct {
	names string // separated by spaces; a single letter may be grouped with others
	value valueKind
	help  string
	set   setter
}

// A setter applies a flag. The value is empty if none was given.
type setter func(value string) error

// flags returns those of the dialect, which write to c.
func (c *Config) flags() []flag {
	if c.dialect == GNU {
		return append(c.commonFlags(), c.gnuFlags()...)
	}
	return append(c.commonFlags(), c.llvmFlags()...)
}

func (c *Config) commonFlags() []flag {
	return []flag{
		{"e exe obj", needsValue, "the binary or debug file", store(&c.object)},
		{"a addresses print-address", noValue, "print each address", enable(&c.addresses)},
		{"i inlines inlining", mayHaveValue, "print inlined functions", enable(&c.inlines)},
		{"p pretty-print", noValue, "print each frame on one line", enable(&c.pretty)},
		{"s basenames", noValue, "print file names without their folders", enable(&c.basenames)},
		{"f functions", mayHaveValue, "print functions: linkage, short or none", c.setFunctions},
		{"symbols debug-file-directory fallback-debug-path", needsValue,
			"look for debug files in this folder too", c.addSearchPath},
		{"sysroot", needsValue, "look for debug files in this copy of a file system", store(&c.Sysroot)},
		{"h help", noValue, "print this text", enable(&c.Help)},
		{"v V version", noValue, "print the version", enable(&c.Version)},
	}
}

func (c *Config) gnuFlags() []flag {
	return []flag{
		{"C demangle", mayHaveValue, "demangle: auto, gnu-v3, rust or none", c.setDemanglingStyle},
		{"j section", needsValue, "addresses count from this section", store(&c.section)},
		{"R recurse-limit recursion-limit", noValue, "limit the work of demangling, as always", ignore},
	}
}

func (c *Config) llvmFlags() []flag {
	return []flag{
		{"no-inlines", noValue, "print no inlined functions", disable(&c.inlines)},
		{"C demangle", mayHaveValue, "demangle C++ and Rust names", enable(&c.demangle)},
		{"no-demangle", noValue, "leave names mangled", disable(&c.demangle)},
		{"output-style", needsValue, "LLVM, GNU or JSON", c.setStyle},
		{"verbose", noValue, "print each field on a line of its own", enable(&c.verbose)},
		{"adjust-vma", needsValue, "subtract this from each address", c.setAdjustment},
		{"build-id", needsValue, "find the file by its build id", c.setBuildID},
		{"dwp", needsValue, "the package of split DWARF", store(&c.Package)},
		{"debuginfod", noValue, "ask the servers of $DEBUGINFOD_URLS (the default)", enable(&c.Download)},
		{"no-debuginfod", noValue, "ask no server", disable(&c.Download)},
		{"no-untag-addresses", noValue, "keep the top byte of arm64 addresses", enable(&c.keepTagged)},
		{"relative-address", noValue, "addresses count from the image base, which for ELF is 0", enable(&c.relative)},
		{"default-arch", needsValue, "the architecture to take from a file with several; ELF files have one", ignore},
		{"use-symbol-table", mayHaveValue, "let the symbol table name functions, as always", acceptOnlyTrue},
	}
}

func flagsByName(flags []flag) map[string]flag {
	byName := map[string]flag{}
	for _, f := range flags {
		for name := range strings.FieldsSeq(f.names) {
			byName[name] = f
		}
	}
	return byName
}

// Usage lists a dialect's flags.
func Usage(dialect Dialect) string {
	var out strings.Builder
	for _, f := range defaultConfig(dialect).flags() {
		var names []string
		for name := range strings.FieldsSeq(f.names) {
			if len(name) == 1 {
				names = append(names, "-"+name)
			} else {
				names = append(names, "--"+name)
			}
		}
		fmt.Fprintf(&out, "  %s%s\n        %s\n", strings.Join(names, ", "), valueHints[f.value], f.help)
	}
	return out.String()
}

// enable turns an option on, unless the value says otherwise, as in --inlines=false.
func enable(option *bool) setter {
	return func(value string) (err error) {
		*option, err = strconv.ParseBool(cmp.Or(value, "true"))
		return err
	}
}

func disable(option *bool) setter {
	return func(string) error {
		*option = false
		return nil
	}
}

func store(option *string) setter {
	return func(value string) error {
		*option = value
		return nil
	}
}

// ignore is for flags that ask for what is so anyway, whatever their value.
func ignore(string) error { return nil }

func acceptOnlyTrue(value string) error {
	_, err := choose(cmp.Or(value, "true"), "true", "1")
	return err
}

// choose returns the choice that a value names in any letter case.
func choose(value string, choices ...string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(choice, value) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("it is one of %s", strings.Join(choices, ", "))
}

func (c *Config) setFunctions(value string) error {
	choice, err := choose(cmp.Or(value, "linkage"), "linkage", "short", "none")
	c.functions = choice != "none"
	c.ShortNames = choice == "short"
	return err
}

func (c *Config) setDemanglingStyle(value string) error {
	choice, err := choose(cmp.Or(value, "auto"), "auto", "gnu-v3", "rust", "none")
	c.demangle = choice != "none"
	return err
}

func (c *Config) setStyle(value string) error {
	choice, err := choose(value, "LLVM", "GNU", "JSON")
	switch choice {
	case "LLVM":
		c.style = styleLLVM
	case "GNU":
		c.style = styleGNU
	case "JSON":
		c.style = styleJSON
	}
	return err
}

func (c *Config) addSearchPath(folder string) error {
	c.Paths = append(c.Paths, folder)
	return nil
}

func (c *Config) setAdjustment(value string) (err error) {
	c.adjustment, err = strconv.ParseUint(value, 0, 64)
	return errors.Unwrap(err) // the caller names the value
}

func (c *Config) setBuildID(value string) (err error) {
	c.ID, err = hex.DecodeString(value)
	return err
}
