package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEachFileBelongsToTheSideNamedBeforeIt(t *testing.T) {
	for line, want := range map[string]string{
		"a b":                             "a | b",
		"--before a b c --after d e":      "a b c | d e",
		"--after=d e --before a --json b": "a b | d e",
		"--before a --after b --before c": "a c | b",
		"a b c":                           "--before FILE... --after FILE...",
		"a --before b --after c":          "a is on neither side",
		"--before a b":                    "needs both",
	} {
		flags := pflag.NewFlagSet("diff", pflag.ContinueOnError)
		flags.Bool("json", false, "")
		sides := addSideFlags(flags)
		if err := flags.Parse(strings.Fields(line)); err != nil {
			t.Fatal(err)
		}
		before, after, err := sides.paths(flags.Args())
		got := strings.Join(before, " ") + " | " + strings.Join(after, " ")
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q and %v, want %q", line, got, err, want)
		}
	}
}

func TestTheFormatOfADiffFollowsTheFlagOrElseTheExtension(t *testing.T) {
	for _, c := range []struct{ flag, output, want string }{
		{"", "", "text"}, {"", "out.log", "text"}, {"", "PR.MD", "markdown"}, {"", "d.svg", "svg"},
		{"", "d.json", "json"}, {"text", "d.json", "text"}, {"pdf", "", ""},
	} {
		if got, err := chooseDiffFormat(c.flag, c.output); got.name != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q and %v", c, got.name, err)
		}
	}
}
