package profile_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/profile"
)

// record stands in for a recording, in which two threads have run unnamed code of a program.
func record() *profile.Profile {
	const lines = `{"type": "module", "pid": 1, "path": "/no/such/app", "base": "0x1000", "size": "0x1000"}
{"type": "sample", "pid": 1, "tid": 1, "ns": 1, "stack": ["0x1010"]}
{"type": "sample", "pid": 1, "tid": 2, "ns": 2, "stack": ["0x1020"]}
`
	source := stackloom.Stream("example", strings.NewReader(lines))
	p, err := stackloom.Analyze(context.Background(), source, stackloom.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return p
}

func ExampleMerge() {
	merged, err := profile.Merge(record(), record())
	if err != nil {
		log.Fatal(err)
	}
	worker := merged.Select(profile.Filter{TIDs: []int32{2}})
	fmt.Println(merged.Events[0].Samples, "samples in all")

	hottest := worker.Costs(worker.CallTree(profile.ByFunction), profile.Measure{Count: true})[0]
	fmt.Println(hottest.Self, "of the worker in", hottest.Name)
	// Output:
	// 4 samples in all
	// 2 of the worker in [app]
}
