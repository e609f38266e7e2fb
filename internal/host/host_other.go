//go:build !linux

package host

import (
	"os"
)

func readIdentity() identity { return identity{} }

func readFileFacts(string, uint64) (fileFacts, bool) { return fileFacts{}, false }

// VDSO returns nil: only Linux has one.
func VDSO(int) []byte { return nil }

// WidenPipe does nothing here.
func WidenPipe(*os.File) {}
