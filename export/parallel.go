package export

import (
	"io"

	"github.com/stackloom/stackloom/internal/workers"
)

// writeInParallel renders the items [0, n) in runs on all cores, and writes the runs in order.
func writeInParallel(w io.Writer, n int, render func(out []byte, from, to int) []byte) error {
	const perRun = 256
	renderRun := func(run int, out *[]byte) error {
		from := run * perRun
		*out = render((*out)[:0], from, min(n, from+perRun))
		return nil
	}
	writeRun := func(out *[]byte) error {
		_, err := w.Write(*out)
		return err
	}
	runs := (n + perRun - 1) / perRun
	return workers.Ordered(runs, renderRun, writeRun)
}
