package mem

import "golang.org/x/sys/unix"

// Both are only advice, which an older kernel refuses.

func preferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

func prefault(b []byte) { _ = unix.Madvise(b, unix.MADV_POPULATE_WRITE) }
