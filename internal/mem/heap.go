package mem

import (
	"runtime"
	"runtime/debug"
)

const (
	hugeHeap  = 192 << 20
	quietHeap = 32 << 20
)

// PrepareHeap tunes the Go heap for a process that lives a fraction of a second.
// It affects the whole process, so only a command should call it.
//
// Small pages and early collections take a fifth of a short run. So the runtime
// is made to map a stretch of heap, which is marked for huge pages and handed back
// untouched; and a ballast, never touched either, puts off the first collection.
// The caller keeps the ballast alive.
func PrepareHeap() (ballast []byte) {
	percent := debug.SetGCPercent(-1)
	ballast = make([]byte, quietHeap)
	preferHugePages(make([]byte, hugeHeap))
	runtime.GC()
	debug.SetGCPercent(percent)
	return ballast
}

// CollectRarely is for a command whose heap is nearly all in use until it ends.
func CollectRarely() { debug.SetGCPercent(300) }
