package cli

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
)

// bugLog is set by the linker in the build that e2e tests. It names a file that gets a copy of each report,
// so that a test fails even if it ignores the command's status and messages.
var bugLog string

// bugs is what a run knows of its own panics.
type bugs struct {
	reportOnce sync.Once
	occurred   atomic.Bool
}

// reportBug tells of the first panic at once, since view and symbolize may run until they are killed.
func (a *app) reportBug(p *workers.Panic) {
	a.bugs.occurred.Store(true)
	a.bugs.reportOnce.Do(func() {
		report := fmt.Sprintf("stackloom: this is a bug in stackloom, not a fault in your files: %s\n"+
			"Please report it with the lines below.\nversion %s, %s/%s\n%s\n",
			text.Printable(fmt.Sprint(p.Value)), version(), runtime.GOOS, runtime.GOARCH, p.Stack)
		fmt.Fprint(a.stderr, report)
		if bugLog != "" {
			_ = os.WriteFile(bugLog, fmt.Append(nil, os.Args, "\n", report), 0o600) // the status still tells
		}
	})
}

// failAfterBug turns success into failure if a part of the work ended in a panic.
func (a *app) failAfterBug(status int) int {
	if status != 0 || !a.bugs.occurred.Load() {
		return status
	}
	fmt.Fprintln(a.stderr, "stackloom: the result may lack names or callers, because of the bug reported above")
	return exitFailure
}
