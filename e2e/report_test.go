//go:build linux && amd64

package e2e

import (
	"path/filepath"
)

type report struct {
	Samples int
	Stacks  map[string]int
	Modules []module
}

type module struct {
	Path, Status, Reason string
	Unverified           bool
}

func (l *lab) report(args string) (r report) {
	l.Helper()
	l.decodeJSON("stackloom report --json "+args, &r)
	return r
}

func (r report) module(name string) module {
	for _, m := range r.Modules {
		if filepath.Base(m.Path) == name {
			return m
		}
	}
	return module{}
}

// expectStops checks that the report counts at least so many stacks under a reason.
func (l *lab) expectStops(reason string, least int) {
	l.Helper()
	if stops := l.report("").Stacks; stops[reason] < least {
		l.Errorf("the stop reasons are %v, want %d of %s", stops, least, reason)
	}
}
