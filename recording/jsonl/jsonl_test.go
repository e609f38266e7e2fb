package jsonl

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/recording"
)

// What is read from the lines is tested in the root package.

func TestKeysOfOtherTypesAreIgnored(t *testing.T) {
	const lines = `{"name":"Render","path":"/a","type":"thread","pid":1,"tid":2}
		{"id":7,"size":12,"base":"x","name":null,"type":"sample","pid":1,"tid":2,"ns":3,"stack":[]}`
	reader, err := NewReader(t.Context(), strings.NewReader(lines))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var batch recording.Batch
	err = reader.Next(&batch)
	if err != nil || len(batch.Records) != 2 || batch.Records[0].Change.(*recording.Comm).Name != "Render" {
		t.Errorf("got %v (%v)", batch.Records, err)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestAnEndlessLineIsRefusedWithLittleMemory(t *testing.T) {
	for _, filler := range []endless{' ', '[', 'x'} {
		var err error
		used := perftest.Allocated(func() {
			_, err = NewReader(t.Context(), io.MultiReader(strings.NewReader("\n\n{\"a\":"), filler))
		})
		if fmt.Sprint(err) != "line 3: longer than 4 MiB" || used > 100 {
			t.Errorf("%c: got %v, with %d MiB", filler, err, used)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(`{"type":"module","pid":1,"path":"a.dll","base":"0x1","size":"0x2","id":"00"}` + "\n" +
		`{"type":"sample","pid":1,"tid":2,"ns":3,"stack":["0x1"]}`)
	f.Add(`{"type":"span","pid":1,"tid":2,"name":"a","start":3,"end":4}` + "\n" +
		`{"type":"mark","pid":1,"tid":2,"name":"a","ns":3}`)
	f.Add(`{"type":"interval","ns":1}{"ns":`)
	f.Fuzz(func(t *testing.T, text string) {
		reader, err := NewReader(t.Context(), strings.NewReader(text))
		if err != nil {
			return
		}
		defer reader.Close()
		if len(reader.Info().Warnings) > 0 { // the last line was left out
			text = text[:strings.LastIndexByte(text, '\n')]
		}
		for line := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
			if line = strings.TrimSpace(line); line != "" && !json.Valid([]byte(line)) {
				t.Errorf("%q is accepted", line)
			}
		}
	})
}
