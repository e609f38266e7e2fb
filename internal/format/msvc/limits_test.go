package msvc

import (
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
)

func TestExpansionIsRefusedWithLittleMemory(t *testing.T) {
	// A constructor repeats the name of its class, whose argument is here another constructor.
	constructors := func(depth int) string {
		return strings.Repeat("??0?$A@$1", depth) + "?f@@YAXXZ" + strings.Repeat("@@QEAA@XZ", depth)
	}
	references := func(depth int) string {
		return "?f@@YAX" + strings.Repeat("V?$A@", depth) + "H@@" + strings.Repeat("V1@@@", depth-1) + "@Z"
	}
	for what, names := range map[string][2]string{
		"constructors":    {constructors(3), constructors(50)},
		"back references": {references(3), references(50)},
		"dimensions":      {"?f@@YAXPEAY100H@Z", "?f@@YAXPEAYCAAA@" + strings.Repeat("0", 0x2000) + "H@Z"},
		"length":          {"?f@@YAXHH@Z", "?f@@YAX" + strings.Repeat("H", maxMangled) + "@Z"},
	} {
		if _, ok := Demangle(names[0]); !ok {
			t.Errorf("%s: %s is refused", what, names[0])
		}
		var accepted bool
		used := perftest.Allocated(func() { _, accepted = Demangle(names[1]) })
		if accepted || used > 64 {
			t.Errorf("%s: accepted: %v, with %d MiB", what, accepted, used)
		}
	}
}
