//go:build linux && amd64

package e2e

import "testing"

func TestCompletionInPlainBash(t *testing.T) {
	l := newLab(t)
	for line, want := range map[string]string{
		"expo":                 "export",
		"export --format s":    "svg",
		"report --weight=w":    "wall",
		"report a.data --no-j": "--no-join",
	} {
		got := l.sh(`set +e; source <(stackloom completion bash)
			COMP_LINE='stackloom %s'; COMP_POINT=${#COMP_LINE}
			__start_stackloom 2>/dev/null; echo -n "${COMPREPLY[@]}"`, line)
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
