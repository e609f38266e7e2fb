package symbolizer

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

var program = testenv.Fixture("shapes-gcc5")

func answers(t *testing.T, dialect Dialect, input string, args ...string) string {
	c, err := Parse(dialect, args)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := c.Run(t.Context(), strings.NewReader(input), &out, func(string) {}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLongListsKeepTheirOrderHoweverTheyWereSaved(t *testing.T) {
	var input, want strings.Builder
	recorded := strings.SplitAfter(string(testenv.Read(t, program+".answers")), "\n\n")
	for i := range 20_000 {
		answer := recorded[i*7919%(len(recorded)-1)]
		input.WriteString(answer[:strings.IndexByte(answer, '\n')+1])
		want.WriteString(answer)
	}
	plain := input.String()
	for name, variant := range map[string]string{
		"plain":           plain,
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"upper case":      strings.ToUpper(plain),
		"byte order mark": "\ufeff" + plain,
		"no last newline": strings.TrimSpace(plain),
		"spaces":          " " + strings.TrimSuffix(strings.ReplaceAll(plain, "\n", " \n\t"), "\t"),
	} {
		if answers(t, LLVM, variant, "-a", "--no-demangle", "--obj", program) != want.String() {
			t.Errorf("%s: the answers are not llvm-symbolizer's", name)
		}
	}
}

func TestPerfsSentinelIsAnsweredAtOnce(t *testing.T) {
	c, _ := Parse(GNU, []string{"-e", program, "-i", "-f"})
	questions, asking := io.Pipe()
	replies, replying := io.Pipe()
	go func() { replying.CloseWithError(c.Run(t.Context(), questions, replying, nil)) }()
	defer asking.Close()
	lines := bufio.NewScanner(replies)
	for range 3 {
		fmt.Fprintf(asking, "%016x\n,\n", testenv.Load(t, program).At("entry"))
		var reply string
		for !strings.HasSuffix(reply, "??\n??:0\n") && lines.Scan() {
			reply += lines.Text() + "\n"
		}
		if !strings.Contains(reply, "entry\n") {
			t.Errorf("the reply is %q", reply)
		}
	}
}

func TestUnsupportedFlagsAreErrors(t *testing.T) {
	for _, flag := range []string{
		"--filter-markup", "-fZ", "--output-style=XML", "--obj", "--adjust-vma=x",
		"--use-symbol-table=false", "--verbose=2",
	} {
		if _, err := Parse(LLVM, []string{flag}); err == nil {
			t.Errorf("%s is accepted", flag)
		}
	}
}

func FuzzRequests(f *testing.F) {
	f.Add("0x400100\nDATA 0x401000\nFRAME 1\nentry+4\n'\n", uint8(0))
	f.Fuzz(func(t *testing.T, input string, dialect uint8) {
		got := answers(t, Dialect(dialect%3), input, "-e", program)
		if strings.Count(got, "\n") < strings.Count(input, "\n") {
			t.Errorf("a line went unanswered: %q", got)
		}
	})
}
