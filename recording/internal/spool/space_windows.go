package spool

import (
	"math"

	"golang.org/x/sys/windows"
)

func freeSpace(folder string) int64 {
	var free uint64
	name, err := windows.UTF16PtrFromString(folder)
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil {
		return math.MaxInt64
	}
	return int64(min(free, math.MaxInt64))
}
