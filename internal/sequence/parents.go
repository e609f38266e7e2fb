package sequence

import (
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// parents knows which process started which, within one run.
type parents struct {
	byChild map[int32]*profile.Parent
	shared  map[profile.Parent]*profile.Parent // so that all the children of a process point to one
}

// addFork takes the pid of a new thread, and the name that it has inherited.
func (p *parents) addFork(pid int32, name string, fork *recording.Fork) {
	if pid == fork.ParentPID {
		return
	}
	if p.byChild == nil {
		p.byChild = map[int32]*profile.Parent{}
		p.shared = map[profile.Parent]*profile.Parent{}
	}
	parent := profile.Parent{PID: fork.ParentPID, Name: name, Parent: p.byChild[fork.ParentPID]}
	if p.shared[parent] == nil {
		p.shared[parent] = &parent
	}
	p.byChild[pid] = p.shared[parent]
}
