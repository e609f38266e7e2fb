package symbol_test

import (
	"context"
	"fmt"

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
