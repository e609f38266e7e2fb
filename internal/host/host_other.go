//go:build !linux

package host

func readIdentity() identity { return identity{} }

func readFileFacts(string, uint64) (fileFacts, bool) { return fileFacts{}, false }

// VDSO returns nil: only Linux has one.
func VDSO(int) []byte { return nil }
