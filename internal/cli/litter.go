package cli

import "sync"

// litter is what has to be cleared away even if the process is interrupted.
type litter struct {
	mu       sync.Mutex
	removers map[*func()]bool
}

// add registers remove, and returns a function that runs it now instead.
func (l *litter) add(remove func()) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.removers == nil {
		l.removers = map[*func()]bool{}
	}
	l.removers[&remove] = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.removers, &remove)
		remove()
	}
}

// clearForGood keeps the lock, so that nothing new is left while the process exits.
func (l *litter) clearForGood() {
	l.mu.Lock()
	for remove := range l.removers {
		(*remove)()
	}
}
