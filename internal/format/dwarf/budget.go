package dwarf

import "sync/atomic"

// Entries may share a table or point into the middle of one, so a small file could be read over without end.
// No real file needs maxReads times its size: even an abbreviation table is read once for each of 16 encodings at most.
const maxReads, spareBytes = 16, 1 << 20

// A budget counts the bytes that have been read of one kind of table.
type budget struct{ spent atomic.Uint64 }

// exceeds reports whether that is too much for sections of a size.
func (b *budget) exceeds(size int) bool { return b.spent.Load() > maxReads*uint64(size)+spareBytes }

// spend leaves out short reads, which are bounded by the entries that ask for them, so that cores seldom contend.
func (b *budget) spend(size int) {
	if size > 32 {
		b.spent.Add(uint64(size))
	}
}
