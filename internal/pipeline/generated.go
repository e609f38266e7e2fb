package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/stackloom/stackloom/internal/format/jit"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

const remedyJIT = "have the runtime list its code (node: --perf-basic-prof, or --perf-prof with perf record -k mono; " +
	"Java: -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit), and keep that file or pass its folder with --symbols"

// generatedCode is the anonymous code of one process. It is named only once the
// recording has been read, as the runtime may still be writing its list until then.
type generatedCode struct {
	pid    int32
	origin host.Recording
	since  int64  // when the first of it was mapped
	dump   string // the jitdump file that the process mapped, if any
	info   *recording.Info

	file    *mem.Region
	path    string
	list    *jit.List
	problem error
}

// A key is how the resolver is asked: the index of a function of the list, and an offset in it.
const (
	keyShift = 32
	doubtful = 1 << 63 // the address held other code before, at a time that is not known
	noKey    = 1<<64 - 1
)

// Lookup implements symbol.Table.
func (g *generatedCode) Lookup(key uint64) (symbol.Entry, bool) {
	if key == noKey {
		return symbol.Entry{}, false
	}
	f := &g.list.Functions[key&^doubtful>>keyShift]
	name := string(f.Name)
	if key&doubtful != 0 {
		name += " [or earlier code]"
	}
	file, line := f.Position(uint64(uint32(key)))
	return symbol.Entry{Name: name, Start: key &^ (1<<keyShift - 1), File: string(file), Line: line}, true
}

func (g *generatedCode) key(function int, address uint64) uint64 {
	return uint64(function)<<keyShift | uint64(uint32(address-g.list.Functions[function].Start))
}

func (g *generatedCode) spec() symbol.Spec {
	return symbol.Spec{Path: g.path, Open: func() (symbol.Table, error) {
		if g.list == nil {
			return nil, g.problem
		}
		return g, g.problem
	}}
}

// load prefers jitdump, which says when each function was where.
func (g *generatedCode) load(options symbol.Options) {
	mapFile := fmt.Sprintf("/tmp/perf-%d.map", g.pid)
	g.path, g.problem = mapFile, &symbol.Problem{Reason: "the runtime left no list of its generated code", Remedy: remedyJIT}
	for _, recorded := range []string{g.dump, mapFile} {
		var places []string
		for _, folder := range options.Paths {
			places = append(places, pathname.Under(folder, pathname.Base(recorded)), pathname.Under(folder, recorded))
		}
		for i, path := range append(places, pathname.Under(options.Sysroot, recorded)) {
			if recorded == "" {
				break
			}
			err := workers.Guard(func() error { return g.read(path, recorded == g.dump, i == len(places) && options.Sysroot == "") })
			if err == nil {
				g.path, g.problem = recorded, nil
				return
			}
			if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				g.problem = &symbol.Problem{Reason: path + " is not used: " + err.Error(), Remedy: remedyJIT}
			}
		}
	}
}

func (g *generatedCode) read(path string, isDump, inPlace bool) error {
	file, info, err := mem.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	switch {
	case inPlace && !host.IsTrusted(info):
		return errors.New("it belongs to neither you nor root")
	case inPlace && g.origin.Predates(info.ModTime(), g.since):
		return errors.New("it is older than the process, so it is of another one with the same pid")
	}
	g.file.Close()
	if g.file, err = mem.Map(file, 0, info.Size()); err != nil {
		return err
	}
	if isDump {
		g.list, err = jit.ParseDump(g.file.Data)
	} else if g.list = jit.ParseMap(g.file.Data); len(g.list.Functions) == 0 && g.list.Skipped > 0 {
		g.list, err = nil, errors.New("its lines are not START SIZE NAME")
	}
	return err
}

// holders returns the functions that held an address, without those that only repeat the one before.
func (g *generatedCode) holders(dst []int, address uint64) []int {
	if g.list == nil {
		return dst
	}
	functions := g.list.Functions
	return slices.CompactFunc(g.list.At(dst, address), func(a, b int) bool {
		return functions[a].Start == functions[b].Start && string(functions[a].Name) == string(functions[b].Name)
	})
}

// nameGenerated asks for the names of all generated frames. An address that held
// several functions in turn becomes several frames, chosen by each sample's time.
func (p *pipeline) nameGenerated(joined <-chan struct{}) error {
	return workers.Guard(func() error {
		reused := p.queryGenerated()
		if len(reused) == 0 {
			return nil
		}
		<-joined
		type version struct {
			frame    profile.FrameID
			function int
		}
		versions := map[version]profile.FrameID{}
		rewriteStacks(p.profile, func(id profile.FrameID) bool { return reused[id] != nil }, func(s *profile.Sample, frames []profile.FrameID) []profile.FrameID {
			for i, id := range frames {
				f, holders := p.collector.frames[id], reused[id]
				if holders == nil {
					continue
				}
				g := f.module.generated
				later, _ := slices.BinarySearchFunc(holders, s.Time+1, func(h int, time int64) int { return cmp.Compare(g.list.Functions[h].Loaded, time) })
				v := version{id, holders[max(later-1, 0)]}
				if _, known := versions[v]; !known {
					f.query = f.module.symbols().Query(g.key(v.function, f.offset))
					versions[v], p.collector.frames = profile.FrameID(len(p.collector.frames)), append(p.collector.frames, f)
				}
				frames[i] = versions[v]
			}
			return frames
		})
		return nil
	})
}

// queryGenerated returns the holders of each frame whose name depends on the time.
func (p *pipeline) queryGenerated() map[profile.FrameID][]int {
	reused, keys := map[profile.FrameID][]int{}, map[int]uint64{}
	var holders []int
	for id, f := range p.collector.frames {
		if f.module == nil || f.module.generated == nil {
			continue
		}
		g := f.module.generated
		if g.path == "" {
			g.load(p.Symbols)
		}
		if holders, keys[id] = g.holders(holders[:0], f.offset), noKey; len(holders) > 0 {
			keys[id] = g.key(holders[len(holders)-1], f.offset)
		}
		switch {
		case len(holders) < 2:
		case !g.list.Timed:
			keys[id] |= doubtful
			g.problem = &symbol.Problem{Reason: "some addresses held several functions, and the list does not say when", Remedy: "use jitdump (node: --perf-prof), with perf record -k mono"}
		case !g.info.Monotonic:
			g.problem = &symbol.Problem{Reason: "reused addresses were named by a clock that is not quite the recording's", Remedy: "record with -k mono"}
			fallthrough
		default:
			reused[profile.FrameID(id)] = slices.Clone(holders)
		}
	}
	for id, key := range keys { // only now, as registering a module reads its problem
		f := &p.collector.frames[id]
		f.query = f.module.symbols().Query(key)
	}
	return reused
}
