package unwind

import (
	"time"

	"github.com/stackloom/stackloom/profile"
)

// Stats is the details of one unwind.
type Stats struct {
	Result
	Duration             time.Duration
	StackStart, StackEnd uint64 // the addresses that the stack copy covers
	// MayLackJIT is set if the stack seems to end for want of information about generated code.
	MayLackJIT bool
}

// UnwindWithStats is Unwind, measured.
func (u *Unwinder) UnwindWithStats(dst []Frame, s *Snapshot) ([]Frame, Stats) {
	first := len(dst)
	start := time.Now()
	dst, result := u.Unwind(dst, s)
	stats := Stats{Result: result, Duration: time.Since(start)}
	if frames := dst[first:]; len(frames) > 0 {
		stats.StackStart = frames[0].SP
		stats.StackEnd = stats.StackStart + uint64(len(s.Stack))
		cutAtUnmapped := result.Stop == profile.MapMissing || result.Stop == profile.FalseRoot
		stats.MayLackJIT = u.MayLackJIT(frames, cutAtUnmapped, s.Space)
	}
	return dst, stats
}

// MayLackJIT reports whether one of a stack's two outermost frames is generated code, or
// the stack was cut at a zero or unmapped address in a process that has such code.
func (u *Unwinder) MayLackJIT(frames []Frame, cutAtUnmapped bool, space AddressSpace) bool {
	if !space.hasGenerated {
		return false
	}
	for _, frame := range frames[max(len(frames)-2, 0):] {
		if module := u.table.site(frame.Site).Module; module != nil && module.generated {
			return true
		}
	}
	return cutAtUnmapped
}
