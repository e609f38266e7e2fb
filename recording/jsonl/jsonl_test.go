package jsonl

import (
	"encoding/json"
	"strings"
	"testing"
)

// What is read from the lines is tested in the root package.

func FuzzReader(f *testing.F) {
	f.Add(`{"type":"module","pid":1,"path":"a.dll","base":"0x1","size":"0x2","id":"00"}` + "\n" + `{"type":"sample","pid":1,"tid":2,"ns":3,"stack":["0x1"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		reader, err := NewReader(t.Context(), strings.NewReader(text))
		if err != nil {
			return
		}
		defer reader.Close()
		for line := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
			if line = strings.TrimSpace(line); line != "" && !json.Valid([]byte(line)) {
				t.Errorf("%q is accepted", line)
			}
		}
	})
}
