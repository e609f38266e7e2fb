package workers

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"testing"
)

// ErrInternal matches every Panic.
var ErrInternal = errors.New("a bug in stackloom")

// A Panic is one that Guard caught. It is always a fault of ours, however bad the input was.
type Panic struct {
	Value any
	Stack []byte
}

func (p *Panic) Error() string { return fmt.Sprintf("%v: %v", ErrInternal, p.Value) }

func (p *Panic) Unwrap() error { return ErrInternal }

var (
	latest  atomic.Pointer[Panic]
	handler atomic.Pointer[func(*Panic)]
)

// LatestPanic returns the last panic that was caught in this process, or nil.
// Many callers of Guard carry on after an error, so this is how a whole job learns of one.
func LatestPanic() *Panic { return latest.Load() }

// OnPanic has handle called for each panic, on the goroutine that caught it, until stop is called.
// In a test that sets no handler, a panic is not caught at all, so that it fails the test.
func OnPanic(handle func(*Panic)) (stop func()) {
	handler.Store(&handle)
	return func() { handler.Store(nil) }
}

// caught is called by a deferred function, while the stack of the panic is still there.
func caught(value any) *Panic {
	handle := handler.Load()
	if handle == nil && testing.Testing() {
		panic(value)
	}
	p := &Panic{Value: value, Stack: debug.Stack()}
	latest.Store(p)
	if handle != nil {
		(*handle)(p)
	}
	return p
}
