package runtimes

import (
	"regexp"
	"strings"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// runtimeFiles tells a runtime by the name of a file of its code. A process may have several, as when Python
// embeds Java. The earlier one here then counts, since it is the likelier source of generated code.
var runtimeFiles = []struct {
	kind     profile.RuntimeKind
	prefixes []string // of all names that pattern matches
	pattern  string   // its first group, if any, is the version
}{
	{profile.Wine, []string{"wine", "ntdll.so"}, `^(?:wine(?:64)?(?:-preloader)?|ntdll\.so)$`},
	{profile.ART, []string{"libart"}, `^libartd?\.so$`},
	{profile.JVM, []string{"libjvm.so", "jvm.dll"}, `^(?:libjvm\.so|jvm\.dll)$`},
	{profile.DotNet, []string{"libcoreclr.so", "coreclr.dll", "clr.dll"}, `^(?:libcoreclr\.so|(?:core)?clr\.dll)$`},
	{profile.Node, []string{"node", "libnode."}, `^(?:node(?:js|-?\d+|\.exe)?|libnode\.so[.\d]*)$`},
	{profile.LuaJIT, []string{"luajit", "libluajit"}, `^(?:luajit(?:-\d.*|\.exe)?|libluajit.*\.so[.\d]*)$`},
	{profile.Python, []string{"python", "libpython"},
		`^(?:lib)?python(?:(\d\.\d+)[a-z]*|\d*)(?:\.so[.\d]*|\.exe|\.dll)?$`},
}

// A runtimeGuess is a runtime with its place in runtimeFiles.
type runtimeGuess struct {
	profile.Runtime
	rank int
}

func (g runtimeGuess) beats(other runtimeGuess) bool {
	switch {
	case g.Kind == "":
		return false
	case other.Kind == "":
		return true
	case g.Kind == other.Kind:
		return other.Version == ""
	}
	return g.rank < other.rank
}

func runtimeOfFile(path string) runtimeGuess {
	name := strings.ToLower(pathname.Base(strings.TrimSuffix(path, " (deleted)")))
	for rank, file := range runtimeFiles {
		for _, prefix := range file.prefixes {
			if !strings.HasPrefix(name, prefix) {
				continue
			}
			if match := regexp.MustCompile(file.pattern).FindStringSubmatch(name); match != nil {
				runtime := profile.Runtime{Kind: file.kind, Version: strings.Join(match[1:], "")}
				return runtimeGuess{runtime, rank}
			}
		}
	}
	return runtimeGuess{}
}

// A program is what a process runs from one exec to the next.
type program struct {
	runtime runtimeGuess
	threads []profile.ThreadID
}

// A Detector gives each thread of the profile the runtime of its process.
// A runtime's library may be mapped after a thread's first sample, so it remembers the threads.
type Detector struct {
	profile  *profile.Profile
	programs map[int32]*program      // by pid
	byPath   map[string]runtimeGuess // so that each path is matched once
}

// NewDetector returns a detector for one of the recordings that the profile is made of.
func NewDetector(p *profile.Profile) *Detector {
	return &Detector{profile: p, programs: map[int32]*program{}, byPath: map[string]runtimeGuess{}}
}

func (d *Detector) program(pid int32) *program {
	if d.programs[pid] == nil {
		d.programs[pid] = &program{}
	}
	return d.programs[pid]
}

// AddThread takes a thread that has just been added to the profile.
func (d *Detector) AddThread(pid int32, thread profile.ThreadID) {
	p := d.program(pid)
	p.threads = append(p.threads, thread)
	d.profile.Threads[thread].Runtime = p.runtime.Runtime
}

// Apply follows a record that is no sample.
func (d *Detector) Apply(r *recording.Record) {
	switch change := r.Change.(type) {
	case *recording.Mapping:
		if change.Code && !change.Kernel {
			d.addFile(r.PID, change.Path)
		}
	case *recording.Fork:
		if r.PID != change.ParentPID && !change.Listed {
			d.programs[r.PID] = &program{runtime: d.program(change.ParentPID).runtime}
		}
	case *recording.Comm:
		if change.Exec {
			d.exec(r.PID, change.Name)
		}
	}
}

// exec starts a new program. The main thread keeps its entry in the profile if it keeps its name.
func (d *Detector) exec(pid int32, name string) {
	next := &program{}
	for _, id := range d.program(pid).threads {
		if thread := d.profile.Threads[id]; thread.TID == pid && thread.Name == name {
			next.threads = append(next.threads, id)
		}
	}
	d.programs[pid] = next
}

func (d *Detector) addFile(pid int32, path string) {
	guess, known := d.byPath[path]
	if !known {
		guess = runtimeOfFile(path)
		d.byPath[path] = guess
	}
	p := d.program(pid)
	if !guess.beats(p.runtime) {
		return
	}
	p.runtime = guess
	for _, thread := range p.threads {
		d.profile.Threads[thread].Runtime = guess.Runtime
	}
}
