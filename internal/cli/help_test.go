package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	commands := regexp.MustCompile(`(?m)^(\w+)\t`).FindAllStringSubmatch(succeed(t, nil, "__complete", ""), -1)
	if len(commands) < 14 {
		t.Fatalf("only %q", commands)
	}
	for _, command := range commands {
		name := command[1]
		for _, args := range [][]string{{name, "--help"}, {"help", name}} {
			_, examples, _ := strings.Cut(succeed(t, nil, args...), "Examples:\n")
			if !strings.Contains(examples, "stackloom "+name) {
				t.Errorf("%q has no example", args)
			}
		}
	}
}

func TestVersion(t *testing.T) {
	for _, args := range []string{"--version", "symbolize --version", "addr2line -v"} {
		if got := succeed(t, nil, strings.Fields(args)...); got != "stackloom version "+version()+"\n" {
			t.Errorf("%s: %q", args, got)
		}
	}
}

func TestCompletion(t *testing.T) {
	const files, nothing, folders = ":0\n", ":4\n", ":16\n"
	for line, want := range map[string]string{
		"report ":           files,
		"report -o ":        files,
		"report --json ":    files,
		"report --sysroot ": folders,
		"report --top ":     nothing,
		"diff --weight ":    "period\nsamples\nwall\n" + nothing,
		"export -f ":        "folded\npprof\nchrome\nsvg\nhtml\n" + nothing,
		"symbols --view ":   "symbols\ninlines\nlines\n" + nothing,
		"symbolize --ob":    "--obj\n" + nothing,
		"addr2line -e ":     files,
		"unwind ":           folders,
	} {
		if got := succeed(t, nil, strings.Split("__complete "+line, " ")...); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if !strings.Contains(succeed(t, nil, "completion", shell), "__complete") {
			t.Errorf("no script for %s", shell)
		}
	}
}
