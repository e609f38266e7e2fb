package kallsyms_test

import (
	"fmt"

	"github.com/stackloom/stackloom/kallsyms"
)

func Example() {
	symbols := kallsyms.Parse([]byte("ffffffff81000000 T start\nffffffffc0000000 t probe [driver]\n"))
	fmt.Println(symbols.Lookup(0xffffffffc0000010))
	// Output: {probe driver 16} true
}
