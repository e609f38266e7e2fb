package cpu

// A Chain is the addresses of a stack's frames, innermost first: its Instructions and then its Returns.
type Chain struct {
	// Instructions starts with the sampled address. Callers follow it only if their recorder
	// gives the calls themselves, as simpleperf and the processor's record of branches do.
	Instructions []InstructionAddress
	Returns      []ReturnAddress
}

// NewChain returns the chain of a sampled address and the return addresses that follow it.
func NewChain(addresses ...uint64) Chain {
	var c Chain
	for _, address := range addresses {
		c.Add(address)
	}
	return c
}

// Len returns the number of frames.
func (c *Chain) Len() int { return len(c.Instructions) + len(c.Returns) }

// Add appends the next address of a list as most recorders write it:
// the first is the sampled one, and the others are return addresses.
func (c *Chain) Add(address uint64) {
	if len(c.Instructions) == 0 {
		c.Instructions = append(c.Instructions, InstructionAddress(address))
	} else {
		c.Returns = append(c.Returns, ReturnAddress(address))
	}
}

// Truncate keeps at most the n innermost frames. The room of the others is used again.
func (c *Chain) Truncate(n int) {
	c.Instructions = c.Instructions[:min(n, len(c.Instructions))]
	c.Returns = c.Returns[:min(n-len(c.Instructions), len(c.Returns))]
}

// AppendNumbers appends the addresses to dst as plain numbers, to be stored or shown.
func (c *Chain) AppendNumbers(dst []uint64) []uint64 {
	for _, address := range c.Instructions {
		dst = append(dst, uint64(address))
	}
	for _, address := range c.Returns {
		dst = append(dst, uint64(address))
	}
	return dst
}
