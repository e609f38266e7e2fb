package jitlist

import (
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/jit"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// A code is the anonymous code of one process. It is named only once the
// recording has been read, as the runtime may still be writing its list until then.
type code struct {
	pid       int32
	origin    host.Recording
	since     int64  // when the first of it was mapped
	dump      string // the jitdump file that the process mapped, if any
	recording *runtimes.Recording
	saved     *savednames.Module // nil unless the recording carries names

	loaded    bool
	files     []*mem.Region // which the lists borrow from
	path      string
	list      *jit.List        // nil if none is at hand
	fallback  func() *jit.List // the map file beside a jitdump, or nil; it is read when first needed
	problem   *symbol.Problem  // without a remedy where that depends on the runtime
	functions map[string]*symbol.Function
}

// Key implements runtimes.Code.
func (c *code) Key() savednames.Key { return savednames.Key{Place: uint64(c.pid)} }

// Close implements runtimes.Code.
func (c *code) Close() {
	for _, file := range c.files {
		file.Close()
	}
}

// Info implements runtimes.Code.
func (c *code) Info() profile.ModuleInfo {
	if c.list == nil && c.saved != nil {
		return c.saved.Info
	}
	info := profile.ModuleInfo{Name: pathname.Base(c.path), Path: c.path, Status: profile.ModuleFailed}
	if c.list != nil {
		info.Status = profile.ModuleLoaded
		info.Functions = len(c.functions)
		info.Degraded = c.problem != nil
	}
	if c.problem != nil {
		info.Reason, info.Remedy = c.problem.Reason, c.problem.Remedy
	}
	return info
}

// Answers implements runtimes.Code. It has one answer for each function that is known to have held the address.
func (c *code) Answers(address uint64) []savednames.Answer {
	if !c.loaded {
		c.load()
	}
	site := c.saved.Find(cpu.FileOffset(address))
	if site != nil && (site.Answers[0].Status == profile.NameFound || c.list == nil) {
		return site.Answers
	}
	if c.list == nil {
		return []savednames.Answer{{Result: symbol.Result{Status: profile.NameNotLoaded, Address: address}}}
	}
	list := c.list
	holders := holdersOf(list, address)
	if len(holders) == 0 && c.fallback() != nil {
		list = c.fallback()
		holders = holdersOf(list, address)
	}
	switch {
	case len(holders) == 0:
		return []savednames.Answer{{Result: symbol.Result{Status: profile.NameNotFound, Address: address}}}
	case len(holders) == 1:
	case !list.Timed:
		c.problem = &symbol.Problem{Reason: "some addresses held several functions, and the list does not say when"}
		return []savednames.Answer{c.answer(list, holders[len(holders)-1], address, " [or earlier code]")}
	case !c.recording.Info.Monotonic:
		c.problem = &symbol.Problem{
			Reason: "reused addresses were named by a clock that is not quite the recording's",
			Remedy: "record with perf record -k mono",
		}
	}
	answers := make([]savednames.Answer, len(holders))
	for i, holder := range holders {
		answers[i] = c.answer(list, holder, address, "")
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

func (c *code) answer(list *jit.List, holder int, address uint64, suffix string) savednames.Answer {
	listed := &list.Functions[holder]
	since := listed.Loaded
	if list.Timed && !c.origin.Elsewhere() { // a program in our time namespace goes by our clock
		since -= int64(host.ClockOffset())
	}
	name := string(listed.Name) + suffix
	if name == "" {
		return savednames.Answer{Since: since, Result: symbol.Result{Status: profile.NameNotFound, Address: address}}
	}
	if c.functions[name] == nil {
		c.functions[name] = &symbol.Function{Name: name}
	}
	file, line := listed.Position(address - listed.Start)
	return savednames.Answer{Since: since, Result: symbol.Result{
		Status:  profile.NameFound,
		Address: address,
		Start:   listed.Start,
		Frames:  []symbol.Frame{{Function: c.functions[name], File: string(file), Line: line}},
	}}
}
