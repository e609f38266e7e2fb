package viewer

import (
	"slices"
	"sync"
)

// A recent keeps the values of the last few keys. Goroutines that want the same one wait for one to work it out.
type recent[V any] struct {
	mu      sync.Mutex
	room    int
	entries []recentEntry[V] // the latest is last
}

type recentEntry[V any] struct {
	key   string
	value func() V
}

func newRecent[V any](room int) *recent[V] { return &recent[V]{room: room} }

func (r *recent[V]) get(key string, compute func() V) V {
	r.mu.Lock()
	entry := recentEntry[V]{key, sync.OnceValue(compute)}
	if at := slices.IndexFunc(r.entries, func(e recentEntry[V]) bool { return e.key == key }); at >= 0 {
		entry = r.entries[at]
		r.entries = slices.Delete(r.entries, at, at+1)
	} else if len(r.entries) == r.room {
		r.entries = slices.Delete(r.entries, 0, 1)
	}
	r.entries = append(r.entries, entry)
	r.mu.Unlock()
	return entry.value()
}
