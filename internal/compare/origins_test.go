package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

// onLinux makes the modules named libc and linux what their names say.
func onLinux(p *profile.Profile) *profile.Profile {
	for id := range p.Modules {
		switch module := &p.Modules[id]; module.Path {
		case "/libc":
			module.Path = "/usr/lib/libc"
		case "/linux":
			module.Kind = profile.Kernel
		}
	}
	return p
}

// A workload says how many times as much two functions do as they did before.
type workload struct{ work, calls float64 }

// run varies the time of the library up to threefold, and that of the kernel up to a hundredfold.
func (w workload) run(t *testing.T, random *rand.Rand) *profile.Profile {
	machine := math.Exp(0.05 * random.NormFloat64())
	library := math.Pow(3, random.Float64())
	kernel := math.Pow(100, random.Float64())
	stack := func(frames string, mean float64) string {
		return fmt.Sprint(frames, " ", 1+poisson(random, machine*mean))
	}
	return onLinux(profiletest.Folded(t,
		stack("main;parse", 300*w.work), stack("main;add", 20), stack("main;add;libc!memcmp", 40*library*w.calls),
		stack("main;fill", 400), stack("main;fill;libc!memcpy", 80*library), stack("main;fill;linux!fault", 2*kernel)))
}

func TestASinglePairBlamesTheProgramButNotTheMachine(t *testing.T) {
	const trials = 300
	same := workload{work: 1, calls: 1}
	for _, c := range []struct {
		after       workload
		least, most float64
	}{{same, 0, 0.01}, {workload{work: 2, calls: 1}, 0.9, 1}, {workload{work: 1, calls: 15}, 0.9, 1}} {
		random := rand.New(rand.NewPCG(13, 6))
		var failures float64
		for range trials {
			d := diffOf(t, same.run(t, random), c.after.run(t, random), Options{})
			if !d.Gate(5, Layout{}).Fails {
				continue
			}
			failures++
			if headline := d.Headline(); strings.HasPrefix(headline, "Perhaps") {
				t.Fatalf("the gate fails under the headline %q", headline)
			}
		}
		rate := failures / trials
		t.Logf("%+v: %.1f%% fail", c.after, 100*rate)
		if rate < c.least || rate > c.most {
			t.Fail()
		}
	}
}

func TestKernelTimeNeedsSeveralRuns(t *testing.T) {
	diff := func(runs int) *Diff {
		before := repeated(t, runs, "fill 20", "fill;linux!fault 1", "other 400", "linux!idle 20")
		after := repeated(t, runs, "fill 20", "fill;linux!fault 201", "other 380", "linux!idle 20")
		return diffOf(t, onLinux(before), onLinux(after), Options{})
	}
	for _, f := range diff(1).Functions {
		if f.isReal() {
			t.Errorf("a single pair blames %s", f.Name)
		}
	}
	expectWords(t, diff(5).Gate(5, Layout{}).Message,
		"the kernel function fault grew by 200 ms, or 45.35% of the total before")
}

func TestMarkdownHoldsTheWarningAndNoEmptyTable(t *testing.T) {
	d := diffOf(t, profiletest.Folded(t, "f 500"), profiletest.Folded(t, "f 550"), Options{})
	d.Inlining = "Inlined in <b>, app"
	var out strings.Builder
	if err := d.Markdown(&out, Layout{Top: 20, Gate: d.Gate(5, Layout{})}); err != nil {
		t.Fatal(err)
	}
	expectWords(t, out.String(), "above 5% but may be noise", "\nInlined in `<b>`, app.", "1 function within the noise")
	if strings.Contains(out.String(), "#") {
		t.Errorf("a heading has no table:\n%s", out.String())
	}
}

func TestSVGShowsFullNamesOnRequest(t *testing.T) {
	p := profiletest.Folded(t, "box<int>::get(int) 5")
	mentions := func(layout Layout) int {
		var out strings.Builder
		if err := diffOf(t, p, p, Options{}).SVG(&out, layout); err != nil {
			t.Fatal(err)
		}
		return strings.Count(out.String(), "get(int)")
	}
	if short, full := mentions(Layout{}), mentions(Layout{FullNames: true}); full <= short {
		t.Errorf("the full name is there %d times, and %d without the option", full, short)
	}
}
