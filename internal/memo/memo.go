// Package memo remembers results that are costly to compute.
package memo

import "sync"

// A Map computes the value of each key once, and remembers a failure too.
// Its zero value is empty. Goroutines may share it.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

// Get returns the value of a key. Those who ask for it meanwhile wait, while other keys are not held up.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.results == nil {
		m.results = map[K]func() (V, error){}
	}
	result := m.results[key]
	if result == nil {
		result = sync.OnceValues(compute)
		m.results[key] = result
	}
	m.mu.Unlock()
	return result()
}

// Value is Get for what cannot fail.
func (m *Map[K, V]) Value(key K, compute func() V) V {
	value, _ := m.Get(key, func() (V, error) { return compute(), nil })
	return value
}

// Clear forgets all values.
func (m *Map[K, V]) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = nil
}
