package symbol_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stackloom/stackloom/symbol"
)

func ExampleResolver() {
	resolver := symbol.NewResolver(context.Background(), symbol.Options{})
	defer resolver.Close()
	resolver.Register(symbol.Spec{Path: "../internal/demo/weave", Base: 0x401000, Size: 0x1000, Offset: 0x1000})
	for _, frame := range resolver.Query(0x401061).Wait().Frames {
		fmt.Printf("%s %s:%d\n", symbol.Demangle(frame.Function.Name), frame.File, frame.Line)
	}
	// Output:
	// twist /src/weave.c:9
	// spin_yarn /src/weave.c:13
	// throw_shuttle /src/weave.c:16
}

func ExampleOpen() {
	object, err := symbol.Open(context.Background(), "../testdata/bin/shapes-gcc5", symbol.ObjectOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer object.Close()
	chain, _ := object.Lookup(nil, 0x4001c6)
	for _, l := range chain {
		fmt.Printf("%s %s:%d\n", symbol.Demangle(string(l.Name)), l.File, l.Line)
	}
	// Output:
	// scaled(int) /src/shapes.h:4
	// geometry::fold(int, int)::Local::method(int) /src/shapes.cc:18
}
