package quality_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/quality"
)

func ExampleOf() {
	const sample = `{"type": "sample", "pid": 1, "tid": 1, "ns": 1, "stack": ["0x1012"]}` + "\n"
	source := stackloom.Stream("example", strings.NewReader(sample))
	p, err := stackloom.Analyze(context.Background(), source, stackloom.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range quality.Of(p, 0).Findings {
		if !finding.Trifle {
			fmt.Println(finding.Cause)
			fmt.Println(finding.Remedy)
		}
	}
	// Output:
	// 100% of stacks lead to an address outside all recorded mappings
	// add a line of the type "module" for that code
}
