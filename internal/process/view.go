package process

import (
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A View is the memory of a process at one moment. It never changes, so goroutines may share it.
type View struct {
	User, Kernel unwind.AddressSpace
	// CodeVersion differs between two views of a process if an address of code may have changed its meaning.
	CodeVersion uint32

	// The kernel announces exec, maps the new program, its loader and the vDSO, and only then replaces the registers.
	BeforeExec unwind.AddressSpace
	exec       execStage
}

type execStage uint8

const (
	execDone    execStage = iota
	execLoading           // the vDSO is still to come
	execUnsure            // the same, but the system may have no vDSO
	execLoaded
)

func (v *View) beginExec(hasVDSO bool) {
	v.BeforeExec = v.User
	v.User = unwind.AddressSpace{}
	v.exec = execUnsure
	if hasVDSO {
		v.exec = execLoading
	}
}

func (v *View) advanceExec(mappedVDSO bool) {
	switch {
	case v.exec == execLoaded:
		v.BeforeExec = unwind.AddressSpace{}
		v.exec = execDone
	case v.exec != execDone && mappedVDSO:
		v.exec = execLoaded
	}
}

// MayBeStarting reports whether the process has only the code that exec mapped.
func (v *View) MayBeStarting() bool { return v.exec != execDone }

// InExec reports whether a sample is in the kernel, and still has the registers of the program before exec.
func (v *View) InExec(s *recording.Stack) bool {
	if v.exec == execDone || s.Kernel.Len() == 0 {
		return false
	}
	pc, known := s.UserPC()
	if !known {
		return false
	}
	// Two programs that are linked for fixed addresses overlap, so being
	// mapped in the new one proves nothing while it loads.
	lostItsStack := s.HasRegs && len(s.Copy) == 0
	if v.exec == execLoading || v.exec == execUnsure && lostItsStack || s.Stop == profile.InExec {
		return true
	}
	old, _ := v.BeforeExec.Find(uint64(pc))
	current, _ := v.User.Find(uint64(pc))
	return old.Module != nil && current.Module == nil
}
