package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"syscall"

	"github.com/stackloom/stackloom/internal/format/jit"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

// generatedCode is the anonymous code of one process. It is named only once the
// recording has been read, as the runtime may still be writing its list until then.
type generatedCode struct {
	pid    int32
	origin host.Recording
	since  int64  // when the first of it was mapped
	dump   string // the jitdump file that the process mapped, if any
	info   *recording.Info
	saved  *savednames.Module // nil unless the recording carries names

	loaded    bool
	files     []*mem.Region // which the lists borrow from
	path      string
	list      *jit.List        // nil if none is at hand
	fallback  func() *jit.List // the map file beside a jitdump, or nil; it is read when first needed
	problem   *symbol.Problem  // without a remedy where that depends on the runtime
	functions map[string]*symbol.Function
}

func (g *generatedCode) close() {
	for _, file := range g.files {
		file.Close()
	}
}

// moduleInfo says where the names came from, and what limits them.
func (g *generatedCode) moduleInfo() profile.ModuleInfo {
	if g.list == nil && g.saved != nil {
		return g.saved.Info
	}
	info := profile.ModuleInfo{Name: pathname.Base(g.path), Path: g.path, Status: profile.ModuleFailed}
	if g.list != nil {
		info.Status = profile.ModuleLoaded
		info.Functions = len(g.functions)
		info.Degraded = g.problem != nil
	}
	if g.problem != nil {
		info.Reason, info.Remedy = g.problem.Reason, g.problem.Remedy
	}
	return info
}

// load finds the runtime's list. It prefers jitdump, which says when each function was where.
// A runtime that writes both may leave the jitdump unfinished, so the map file names what that lacks.
func (g *generatedCode) load(options symbol.Options) {
	g.loaded = true
	if g.saved.NamesAll() {
		return
	}
	mapFile := fmt.Sprintf("/tmp/perf-%d.map", g.pid)
	g.functions = map[string]*symbol.Function{}
	g.fallback = func() *jit.List { return nil }
	var dumpProblem, mapProblem *symbol.Problem
	if g.dump != "" {
		g.list, dumpProblem = g.seek(g.dump, options)
	}
	if g.list != nil {
		g.path = g.dump
		g.fallback = sync.OnceValue(func() *jit.List {
			list, problem := g.seek(mapFile, options)
			g.problem = cmp.Or(g.problem, problem)
			return list
		})
		return
	}
	g.path = mapFile
	g.list, mapProblem = g.seek(mapFile, options)
	if g.list == nil {
		unlisted := &symbol.Problem{Reason: "the runtime left no list of its generated code"}
		g.problem = cmp.Or(mapProblem, dumpProblem, unlisted)
	}
}

// seek reads the list that the runtime wrote at a path, from there or from the user's folders.
// It returns neither a list nor a problem if there is no such file.
func (g *generatedCode) seek(recorded string, options symbol.Options) (*jit.List, *symbol.Problem) {
	var places []string
	for _, folder := range options.Paths {
		places = append(places, pathname.Under(folder, pathname.Base(recorded)), pathname.Under(folder, recorded))
	}
	places = append(places, pathname.Under(options.Sysroot, recorded))
	var problem *symbol.Problem
	for i, path := range places {
		inPlace := i == len(places)-1 && options.Sysroot == ""
		var list *jit.List
		err := workers.Guard(func() (err error) {
			list, err = g.read(path, recorded == g.dump, inPlace)
			return err
		})
		if err == nil {
			return list, nil
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			problem = &symbol.Problem{Reason: path + " is not used: " + err.Error()}
			if errors.Is(err, errUntrustedList) {
				problem.Remedy = "if you trust it, pass its folder with --symbols"
			}
		}
	}
	return nil, problem
}

var errUntrustedList = errors.New("it belongs to neither you nor root")

func (g *generatedCode) read(path string, isDump, inPlace bool) (*jit.List, error) {
	file, info, err := mem.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	switch {
	case inPlace && !host.IsTrusted(info):
		return nil, errUntrustedList
	case inPlace && g.origin.Predates(info.ModTime(), g.since):
		return nil, errors.New("it is older than the process, so it is of another one with the same pid")
	}
	region, err := mem.Map(file, 0, info.Size())
	if err != nil {
		return nil, err
	}
	g.files = append(g.files, region)
	list, err := parseList(region.Data, isDump)
	if err != nil {
		return nil, err
	}
	if !g.agreesWithSaved(list) {
		return nil, errors.New("it disagrees with the names in the recording, so it is of another process")
	}
	return list, nil
}

func parseList(data []byte, isDump bool) (*jit.List, error) {
	if isDump {
		return jit.ParseDump(data)
	}
	list := jit.ParseMap(data)
	if len(list.Functions) == 0 && list.Skipped > 0 {
		return nil, errors.New("its lines are not START SIZE NAME")
	}
	return list, nil
}

// agreesWithSaved reports whether a list has a function at every place where the recording names one.
// Places that the jitdump in use knows are not asked of the map file.
func (g *generatedCode) agreesWithSaved(list *jit.List) bool {
	if g.saved == nil {
		return true
	}
	for _, site := range g.saved.Sites {
		saved := site.Answers[0]
		startsAlike := func(holder int) bool { return list.Functions[holder].Start == saved.Start }
		if saved.Status != profile.NameFound || g.list != nil && len(g.list.At(nil, site.Offset)) > 0 {
			continue
		}
		if !slices.ContainsFunc(list.At(nil, site.Offset), startsAlike) {
			return false
		}
	}
	return true
}

// answers names an address, with one answer for each function that is known to have held it in turn.
func (g *generatedCode) answers(address uint64) []savednames.Answer {
	site := g.saved.Find(address)
	if site != nil && (site.Answers[0].Status == profile.NameFound || g.list == nil) {
		return site.Answers
	}
	if g.list == nil {
		return []savednames.Answer{{Result: symbol.Result{Status: profile.NameNotLoaded, Address: address}}}
	}
	list := g.list
	holders := holdersOf(list, address)
	if len(holders) == 0 && g.fallback() != nil {
		list = g.fallback()
		holders = holdersOf(list, address)
	}
	switch {
	case len(holders) == 0:
		return []savednames.Answer{{Result: symbol.Result{Status: profile.NameNotFound, Address: address}}}
	case len(holders) == 1:
	case !list.Timed:
		g.problem = &symbol.Problem{Reason: "some addresses held several functions, and the list does not say when"}
		return []savednames.Answer{g.answer(list, holders[len(holders)-1], address, " [or earlier code]")}
	case !g.info.Monotonic:
		g.problem = &symbol.Problem{
			Reason: "reused addresses were named by a clock that is not quite the recording's",
			Remedy: "record with perf record -k mono",
		}
	}
	answers := make([]savednames.Answer, len(holders))
	for i, holder := range holders {
		answers[i] = g.answer(list, holder, address, "")
	}
	return answers
}

// holdersOf returns the functions that held an address, without those that only repeat the one before.
func holdersOf(list *jit.List, address uint64) []int {
	functions := list.Functions
	return slices.CompactFunc(list.At(nil, address), func(a, b int) bool {
		return functions[a].Start == functions[b].Start && string(functions[a].Name) == string(functions[b].Name)
	})
}

func (g *generatedCode) answer(list *jit.List, holder int, address uint64, suffix string) savednames.Answer {
	listed := &list.Functions[holder]
	since := listed.Loaded
	if list.Timed && !g.origin.Elsewhere() { // a program in our time namespace goes by our clock
		since -= int64(host.ClockOffset())
	}
	name := string(listed.Name) + suffix
	if name == "" {
		return savednames.Answer{Since: since, Result: symbol.Result{Status: profile.NameNotFound, Address: address}}
	}
	if g.functions[name] == nil {
		g.functions[name] = &symbol.Function{Name: name}
	}
	file, line := listed.Position(address - listed.Start)
	return savednames.Answer{Since: since, Result: symbol.Result{
		Status:  profile.NameFound,
		Address: address,
		Start:   listed.Start,
		Frames:  []symbol.Frame{{Function: g.functions[name], File: string(file), Line: line}},
	}}
}

// answerGenerated gives all generated frames their answers.
func (p *pipeline) answerGenerated() error {
	return workers.Guard(func() error {
		for id := range p.collector.frames {
			f := &p.collector.frames[id]
			if f.module == nil || f.module.generated == nil {
				continue
			}
			if !f.module.generated.loaded {
				f.module.generated.load(p.Symbols)
			}
			f.known = f.module.generated.answers(f.offset)
		}
		return nil
	})
}

// splitReused makes an address that held several functions in turn into several frames, chosen by each sample's time.
func (p *pipeline) splitReused(joined <-chan struct{}) {
	table := &p.collector.frameTable
	if !slices.ContainsFunc(table.frames, func(f frame) bool { return len(f.known) > 1 }) {
		return
	}
	<-joined
	type version struct {
		frame  profile.FrameID
		answer int
	}
	versions := map[version]profile.FrameID{}
	isReused := func(id profile.FrameID) bool { return len(table.frames[id].known) > 1 }
	rewriteStacks(p.profile, isReused, func(s *profile.Sample, frames []profile.FrameID) []profile.FrameID {
		for i, id := range frames {
			if !isReused(id) {
				continue
			}
			f := table.frames[id]
			v := version{id, answerAt(f.known, s.Time)}
			if _, made := versions[v]; !made {
				f.known = f.known[v.answer : v.answer+1]
				versions[v] = profile.FrameID(len(table.frames))
				table.frames = append(table.frames, f)
			}
			frames[i] = versions[v]
		}
		return frames
	})
}

// answerAt returns the index of the answer that holds at a time.
func answerAt(answers []savednames.Answer, time int64) int {
	later, _ := slices.BinarySearchFunc(answers, time+1, func(answer savednames.Answer, time int64) int {
		return cmp.Compare(answer.Since, time)
	})
	return max(later-1, 0)
}
