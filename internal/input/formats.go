package input

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/stackloom/stackloom/internal/pprofin"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/etl"
	"github.com/stackloom/stackloom/recording/jsonl"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// startSize is how many bytes a format is told by.
const startSize = 128

// A format is a kind of input.
type format struct {
	detect func(start []byte) bool
	open   opener
}

type opener func(context.Context, io.Reader) (Input, error)

// formats are tried in this order.
var formats = []format{
	{isPerfData, openPerfData},
	{etl.Detect, ofRecords(etl.NewReader)},
	{isChromeTrace, refuseChromeTrace},
	{jsonl.Detect, ofRecords(jsonl.NewReader)},
	{pprofin.Detect, ofStacks(pprofin.Read)},
}

func ofRecords(open func(context.Context, io.Reader) (recording.Reader, error)) opener {
	return func(ctx context.Context, source io.Reader) (Input, error) { return asRecords(open(ctx, source)) }
}

func ofStacks(read func(io.Reader) (*profile.Profile, error)) opener {
	return func(_ context.Context, source io.Reader) (Input, error) {
		p, err := read(source)
		if err != nil {
			return nil, err
		}
		return Stacks{p}, nil
	}
}

func asRecords(reader recording.Reader, err error) (Input, error) {
	if err != nil {
		return nil, err
	}
	return Records{reader}, nil
}

func isPerfData(start []byte) bool { return bytes.HasPrefix(start, []byte(perfdata.Magic)) }

func openPerfData(_ context.Context, source io.Reader) (Input, error) {
	return asRecords(perfdata.NewReader(source))
}

func isChromeTrace(start []byte) bool { return bytes.Contains(start, []byte(`"traceEvents"`)) }

func refuseChromeTrace(context.Context, io.Reader) (Input, error) {
	const remedy = "pass the recording, or a pprof file"
	return nil, errors.New("a Chrome trace, which stackloom writes but does not read: " + remedy)
}
