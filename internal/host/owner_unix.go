//go:build unix

package host

import (
	"io/fs"
	"os"
	"syscall"
)

// IsTrusted reports whether a file belongs to the user or to root. Anyone can put files into /tmp.
func IsTrusted(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && (stat.Uid == 0 || int(stat.Uid) == os.Geteuid())
}
