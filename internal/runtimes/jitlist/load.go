package jitlist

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
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// load finds the runtime's list. It prefers jitdump, which says when each function was where.
// A runtime that writes both may leave the jitdump unfinished, so the map file names what that lacks.
func (c *code) load() {
	c.loaded = true
	if c.saved.NamesAll() {
		return
	}
	mapFile := fmt.Sprintf("/tmp/perf-%d.map", c.pid)
	c.functions = map[string]*symbol.Function{}
	c.fallback = func() *jit.List { return nil }
	var dumpProblem, mapProblem *symbol.Problem
	if c.dump != "" {
		c.list, dumpProblem = c.seek(c.dump)
	}
	if c.list != nil {
		c.path = c.dump
		c.fallback = sync.OnceValue(func() *jit.List {
			list, problem := c.seek(mapFile)
			c.problem = cmp.Or(c.problem, problem)
			return list
		})
		return
	}
	c.path = mapFile
	c.list, mapProblem = c.seek(mapFile)
	if c.list == nil {
		unlisted := &symbol.Problem{Reason: "the runtime left no list of its generated code"}
		c.problem = cmp.Or(mapProblem, dumpProblem, unlisted)
	}
}

// seek reads the list that the runtime wrote at a path, from there or from the user's folders.
// It returns neither a list nor a problem if there is no such file.
func (c *code) seek(recorded string) (*jit.List, *symbol.Problem) {
	var places []string
	for _, folder := range c.recording.Folders {
		places = append(places, pathname.Under(folder, pathname.Base(recorded)), pathname.Under(folder, recorded))
	}
	places = append(places, pathname.Under(c.recording.Sysroot, recorded))
	var problem *symbol.Problem
	for i, path := range places {
		inPlace := i == len(places)-1 && c.recording.Sysroot == ""
		var list *jit.List
		err := workers.Guard(func() (err error) {
			list, err = c.read(path, recorded == c.dump, inPlace)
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

func (c *code) read(path string, isDump, inPlace bool) (*jit.List, error) {
	file, info, err := mem.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	switch {
	case inPlace && !host.IsTrusted(info):
		return nil, errUntrustedList
	case inPlace && c.origin.Predates(info.ModTime(), c.since):
		return nil, errors.New("it is older than the process, so it is of another one with the same pid")
	}
	region, err := mem.Map(file, 0, info.Size())
	if err != nil {
		return nil, err
	}
	c.files = append(c.files, region)
	list, err := parseList(region.Data, isDump)
	if err != nil {
		return nil, err
	}
	if !c.agreesWithSaved(list) {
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
func (c *code) agreesWithSaved(list *jit.List) bool {
	if c.saved == nil {
		return true
	}
	for _, site := range c.saved.Sites {
		saved := site.Answers[0]
		startsAlike := func(holder int) bool { return list.Functions[holder].Start == saved.Start }
		address := uint64(site.Offset) // generated code has no file
		if saved.Status != profile.NameFound || c.list != nil && len(c.list.At(nil, address)) > 0 {
			continue
		}
		if !slices.ContainsFunc(list.At(nil, address), startsAlike) {
			return false
		}
	}
	return true
}
