//go:build linux || darwin || freebsd

package spool

import (
	"math"

	"golang.org/x/sys/unix"
)

func freeSpace(folder string) int64 {
	var system unix.Statfs_t
	if err := unix.Statfs(folder, &system); err != nil || system.Blocks == 0 { // some file systems state no size
		return math.MaxInt64
	}
	return int64(min(float64(system.Bavail)*float64(system.Bsize), 1<<62))
}
