package cli

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/workers"
)

func TestAPanicIsReportedAsOurBugAndFails(t *testing.T) {
	var stdout, stderr strings.Builder
	a := &app{stdout: &stdout, stderr: &stderr}
	defer workers.OnPanic(a.reportBug)()
	run := action(func(context.Context, []string) error {
		for range 3 {
			_ = workers.Guard(func() error { panic("planted") })
		}
		_, err := fmt.Fprint(a.stdout, "the rest")
		return err
	})
	status := a.failAfterBug(a.exit(run(&cobra.Command{}, nil), "stackloom"))
	if status != exitFailure || stdout.String() != "the rest" {
		t.Errorf("got status %d and the output %q", status, &stdout)
	}
	for _, want := range []string{"a bug in stackloom, not a fault in your files: planted", "[running]", "may lack"} {
		if strings.Count(stderr.String(), want) != 1 {
			t.Errorf("want %q once in:\n%s", want, &stderr)
		}
	}
}
