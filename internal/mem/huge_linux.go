package mem

import "golang.org/x/sys/unix"

// preferHugePages is only advice: a kernel without huge pages refuses it.
func preferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
