package export

import (
	"io"

	"github.com/stackloom/stackloom/internal/workers"
)

// writeInParallel renders the items [0, n) in runs on all cores, and writes the runs in order.
func writeInParallel(w io.Writer, n int, render func(out []byte, from, to int) []byte) error {
	const run = 256
	return workers.Ordered((n+run-1)/run, func(i int, out *[]byte) error {
		*out = render((*out)[:0], i*run, min(n, (i+1)*run))
		return nil
	}, func(out *[]byte) error {
		_, err := w.Write(*out)
		return err
	})
}
