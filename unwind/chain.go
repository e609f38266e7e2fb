package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// A Chain is addresses that were collected while recording, and the process that they are of.
type Chain struct {
	Addresses cpu.Chain
	Space     AddressSpace
	Arch      cpu.Arch
	// KeepUnmapped is for chains that can be trusted beyond code that is not listed, as the kernel's own can.
	KeepUnmapped bool
}

// Place appends a frame for each address of a chain, up to a caller of zero. It ends
// at the first caller that lies in no code, and then returns MapMissing. The frames have no SP.
func (u *Unwinder) Place(dst []Frame, chain *Chain) ([]Frame, profile.Stop) {
	layout := chain.Arch.Layout()
	u.recent.use(chain.Space)
	code := &noCode
	origin := Sampled
	for i := range chain.Addresses.Len() {
		address, isZero := instructionAt(&chain.Addresses, i, &layout)
		if isZero && origin == Caller {
			break
		}
		if code == nil || !code.holds(address) {
			code = u.recent.find(address)
		}
		if code == nil && origin == Caller && !chain.KeepUnmapped {
			return dst, profile.MapMissing
		}
		var site SiteID
		if code == nil {
			site = u.table.internUnmapped(address)
		} else if entry, key := u.table.entries.find(code.moduleID, code.offsetOf(address)); key != 0 {
			site = entry.id // which spares nearly every frame the call below
		} else {
			site = u.table.intern(code.module, code.offsetOf(address))
		}
		dst = append(dst, Frame{PC: uint64(address), Site: site, Origin: origin})
		origin = Caller
	}
	return dst, profile.Complete
}

// instructionAt returns the address by which a chain's ith frame is looked up, and whether the chain has zero there.
func instructionAt(chain *cpu.Chain, i int, layout *cpu.Layout) (address cpu.InstructionAddress, isZero bool) {
	if i < len(chain.Instructions) {
		return chain.Instructions[i], chain.Instructions[i] == 0
	}
	returnTo := chain.Returns[i-len(chain.Instructions)]
	return layout.CallAt(returnTo), returnTo == 0
}
