//go:build !linux && !darwin && !freebsd && !windows

package spool

import "math"

func freeSpace(string) int64 { return math.MaxInt64 }
