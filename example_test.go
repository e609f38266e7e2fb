package stackloom_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/profile"
)

// A recording becomes a pprof file.
func Example() {
	p, err := stackloom.Analyze(context.Background(), stackloom.File("internal/demo/weave.data"),
		stackloom.Options{Symbols: []string{"internal/demo"}})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := export.Pprof(&file, p, profile.Measure{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(p.Samples), "samples as", http.DetectContentType(file.Bytes()))
	// Output: 168 samples as application/x-gzip
}

func ExampleAnalyze() {
	p, err := stackloom.Analyze(context.Background(), stackloom.File("internal/demo/weave.data"),
		stackloom.Options{Symbols: []string{"internal/demo"}})
	if err != nil {
		log.Fatal(err)
	}
	names := p.Names(p.Samples[0].Stack)
	fmt.Println(p.Samples[0].Stop, names[len(names)-2:])
	// Output: complete [main _start]
}
