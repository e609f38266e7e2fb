//go:build linux && amd64

package e2e

import (
	"path"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

func TestTheViewersTokenIsInNoArguments(t *testing.T) {
	l := newLab(t, "timeout")
	l.write("bin/xdg-open", "#!/bin/sh\necho \"$@\" >opened\n")
	l.sh(`mkdir tmp; mkfifo opened
		DISPLAY=:none TMPDIR=$PWD/tmp PATH=$PWD/bin:$PATH stackloom view %s >address &
		trap "kill $!; wait" EXIT
		timeout 60 cat opened >arguments
		cp -p "$(sed s,^file://,, arguments)" page`, testenv.Path("internal/demo/weave.data"))
	address := strings.TrimSpace(l.sh("cat address"))
	if arguments := l.sh("cat arguments"); strings.Contains(arguments, path.Base(address)) {
		t.Errorf("the browser was started with %s", arguments)
	}
	l.contains(l.sh("cat page"), "url="+address)
	if got := l.sh("stat -c %%a page; ls tmp"); got != "600\n" {
		t.Errorf("the page's mode, and what is left behind: %q", got)
	}
}
