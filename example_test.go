package stackloom_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stackloom/stackloom"
)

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
