package shortname_test

import (
	"fmt"
	"testing"

	"github.com/stackloom/stackloom/internal/shortname"
)

func BenchmarkPlainNames(b *testing.B) {
	titles := make([]string, 100_000)
	for i := range titles {
		titles[i] = fmt.Sprintf("void shop::Cart<std::vector<int, std::allocator<int> > >::add%d<long>(Item const&)", i)
	}
	p := withFunctions(titles...)
	for b.Loop() {
		shortname.PlainNames(p)
	}
}
