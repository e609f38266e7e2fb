package compare

import (
	"github.com/stackloom/stackloom/profile"
)

// One run a side cannot show how much a time varies, so that is assumed from where the time was spent. What a page
// fault or a copy costs depends on the state of the machine's memory, far more than a program's own work does.

// An origin is the kind of binary that was running when a sample was taken.
type origin int

const (
	inProgram origin = iota // a binary with own code, with the templates and runtime that are built into it
	inLibrary
	inKernel
	originCount
)

// libraryDrift is how many times as long the machine alone may make the same calls of a library take.
// The kernel has no such bound.
const libraryDrift = 3

// origins has the origin of each module by its name.
type origins map[string]origin

func originsOf(options Options, sides ...*profile.Profile) origins {
	o := origins{}
	for _, p := range sides {
		for id, module := range p.Modules {
			name := p.ModuleName(profile.ModuleID(id))
			o[name] = inLibrary
			if module.Kind == profile.Kernel {
				o[name] = inKernel
			}
		}
	}
	for _, p := range sides {
		own := p.OwnCode(options.OwnCode...)
		for id := range p.Frames {
			if own.Innermost(profile.FrameID(id)) >= 0 {
				o[p.ModuleName(p.Frames[id].Module)] = inProgram
			}
		}
	}
	// Where own code hardly runs itself, as under an interpreter, the libraries are the program.
	const hardly = 0.01
	if costs := o.costs(sides[0], options); costs[inProgram] < hardly*costs[inLibrary] {
		for name := range o {
			if o[name] == inLibrary {
				o[name] = inProgram
			}
		}
	}
	return o
}

// group returns the indexes of the samples of each origin.
func (o origins) group(p *profile.Profile) [][]uint32 {
	tree := p.CallTree(profile.ByFunction)
	groups := make([][]uint32, originCount)
	for i := range p.Samples {
		from := inProgram
		isWaiting := p.Samples[i].Flags&(profile.Asleep|profile.Between) != 0
		if node := tree.NodeOf(i); node != 0 && !isWaiting {
			_, place := tree.Node(node)
			from = o[tree.Places[place].Module]
		}
		groups[from] = append(groups[from], uint32(i))
	}
	return groups
}

// costs returns the whole cost of each origin.
func (o origins) costs(p *profile.Profile, options Options) []float64 {
	costs := make([]float64, originCount)
	measure := options.measure()
	for from, samples := range o.group(p) {
		for _, i := range samples {
			costs[from] += float64(measure.Of(&p.Samples[i]))
		}
	}
	return costs
}

// ofOrigins returns s with one run, whose cost is given for each origin. costs may be nil.
func (s series) ofOrigins(costs []float64) series {
	costs = orZeros(costs, int(originCount))
	s.runs = []float64{series{runs: costs}.sum()}
	s.library = costs[inLibrary]
	s.kernel = costs[inKernel]
	return s
}

// beyond returns s without as much of its excess over other as the machine may have caused in libraries and the kernel.
func (s series) beyond(other series) series {
	library := max(s.library-max(other.library, s.library/libraryDrift), 0)
	kernel := max(s.kernel-other.kernel, 0)
	return series{runs: []float64{max(s.sum()-library-kernel, other.sum())}, period: s.period}
}

// steadied returns the part of a single pair's change that libraries and the kernel cannot account for.
func (c contrast) steadied() contrast {
	if c.after.sum() > c.before.sum() {
		c.after = c.after.beyond(c.before)
	} else {
		c.before = c.before.beyond(c.after)
	}
	return c
}

// kernelNames returns the names that only functions of the kernel have.
func kernelNames(p *profile.Profile) map[string]bool {
	names := map[string]bool{}
	for id, title := range p.Titles() {
		module := p.Functions[id].Module
		isKernel := module != profile.NoModule && p.Modules[module].Kind == profile.Kernel
		wasKernel, isKnown := names[title]
		names[title] = isKernel && (wasKernel || !isKnown)
	}
	return names
}
