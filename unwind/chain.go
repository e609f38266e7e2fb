package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// A Chain is addresses that were collected while recording, innermost first.
type Chain struct {
	Addresses []uint64
	Space     AddressSpace
	Arch      cpu.Arch
	Adjusted  bool // the callers point into their calls already
	// KeepUnmapped is for chains that can be trusted beyond code that is not listed, as the kernel's own can.
	KeepUnmapped bool
}

// Place appends a frame for each address of a chain. It ends at the first caller
// that lies in no code, and then returns MapMissing. The frames have no SP.
func (u *Unwinder) Place(dst []Frame, chain *Chain) ([]Frame, profile.Stop) {
	layout := chain.Arch.Layout()
	u.recent.use(chain.Space)
	code := &noCode
	for i, value := range chain.Addresses {
		address := cpu.InstructionAddress(value)
		if i > 0 && value == 0 {
			break
		}
		if i > 0 && !chain.Adjusted {
			address = layout.CallAt(cpu.ReturnAddress(value))
		}
		if code == nil || !code.holds(address) {
			code = u.recent.find(address)
		}
		switch {
		case code != nil:
			dst = append(dst, Frame{PC: uint64(address), Site: u.table.intern(code.module, code.offsetOf(address))})
		case i == 0 || chain.KeepUnmapped:
			dst = append(dst, Frame{PC: uint64(address), Site: u.table.internUnmapped(address)})
		default:
			return dst, profile.MapMissing
		}
	}
	return dst, profile.Complete
}
