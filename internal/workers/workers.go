// Package workers starts goroutines that read mapped files. A file that shrinks
// while it is mapped raises SIGBUS, and the setting that turns this into a panic
// is not inherited, so every such goroutine has to start here.
package workers

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// ErrFault reports a read of a mapped file that is no longer there.
var ErrFault = errors.New("the file shrank or became unreadable while it was being read")

// Guard runs f on the calling goroutine and returns a memory fault or a panic as an error.
// A caller may ignore that error: a panic is also made known through OnPanic and LatestPanic.
func Guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrFault
		default:
			err = caught(cause)
		}
	}()
	return f()
}

// A Task is a function running under Guard on a goroutine of its own.
type Task struct {
	done chan struct{}
	err  error
}

// Go starts f.
func Go(f func() error) *Task {
	t := &Task{done: make(chan struct{})}
	go func() {
		defer close(t.done)
		t.err = Guard(f)
	}()
	return t
}

// Done is closed once the task has ended.
func (t *Task) Done() <-chan struct{} { return t.done }

// Wait returns the task's error once it has ended.
func (t *Task) Wait() error {
	<-t.done
	return t.err
}

// Count is the number of goroutines that keeps every core busy.
func Count() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }

// Each calls f(0) to f(n-1) on all cores and returns the error of the lowest index.
func Each(n int, f func(i int) error) error {
	var next atomic.Int64
	take := func() int { return int(next.Add(1)) - 1 }
	errs := make([]error, n)
	work := func() {
		for i := take(); i < n; i = take() {
			errs[i] = Guard(func() error { return f(i) })
		}
	}
	var group sync.WaitGroup
	for range min(n, Count()) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	return cmp.Or(errs...)
}

// Ranges splits [0, n) into ranges of the given size and calls f for each on all cores.
func Ranges(n, size int, f func(from, to int) error) error {
	return Each((n+size-1)/size, func(i int) error { return f(i*size, min(n, (i+1)*size)) })
}
