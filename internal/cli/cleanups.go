package cli

import "sync"

// cleanups holds what has to be undone even if the process is interrupted, such as temporary files.
type cleanups struct {
	mu      sync.Mutex
	pending map[*func()]bool
}

// add registers a cleanup, and returns a function that runs it now instead.
func (c *cleanups) add(cleanup func()) (runNow func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		c.pending = map[*func()]bool{}
	}
	c.pending[&cleanup] = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.pending, &cleanup)
		cleanup()
	}
}

// runBeforeExit keeps the lock, so that nothing new is left behind while the process exits.
func (c *cleanups) runBeforeExit() {
	c.mu.Lock()
	for cleanup := range c.pending {
		(*cleanup)()
	}
}
