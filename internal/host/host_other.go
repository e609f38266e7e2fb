//go:build !linux

package host

import (
	"os"
	"time"
)

func readIdentity() identity { return identity{} }

// ClockOffset returns 0: only Linux has time namespaces.
func ClockOffset() time.Duration { return 0 }

func readFileFacts(string, uint64) (fileFacts, bool) { return fileFacts{}, false }

// VDSO returns nil: only Linux has one.
func VDSO(int) []byte { return nil }

// WidenPipe does nothing here.
func WidenPipe(*os.File) {}
