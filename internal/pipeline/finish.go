package pipeline

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/stackloom/stackloom/internal/collect"
	"github.com/stackloom/stackloom/internal/frames"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A future waits for a value that another goroutine makes. It can be called any number of times.
type future[T any] func() (T, error)

func start[T any](produce func() (T, error)) future[T] {
	var value T
	task := workers.Go(func() (err error) {
		value, err = produce()
		return err
	})
	return func() (T, error) {
		err := task.Wait()
		return value, err
	}
}

// An ending is the work that goes on at once after the last record.
type ending struct {
	*analysis
	joined   future[*profile.Profile] // the draft, with its last cut stacks joined
	linkages future[[]unwind.Linkage]
	preview  func() error // does nothing after the first call
}

// finish waits for the names and returns the profile.
func (a *analysis) finish() (*profile.Profile, error) {
	a.frames.Ask()
	draft := a.draft
	a.draft = nil // from here on it is had only through the future
	joined := start(func() (*profile.Profile, error) {
		for join := range a.matcher.LastJoins() {
			collect.NumberJoin(a.frames, join)
			a.interner.Extend(join)
		}
		return draft, nil
	})
	e := &ending{analysis: a, joined: joined}
	e.preview = sync.OnceValue(e.sendPreview)
	p, err := e.run()
	_, joinErr := joined() // so that it never outlives the analysis
	return p, cmp.Or(joinErr, err)
}

func (e *ending) run() (*profile.Profile, error) {
	if err := e.askRuntimes(); err != nil {
		return nil, err
	}
	if err := e.startDownloads(); err != nil {
		return nil, err
	}
	// Linkages need the files. Releasing those takes a while, and more so if an index is made first.
	e.linkages = start(e.analysis.linkages)
	releasing := workers.Go(func() error {
		_, err := e.linkages()
		e.resolver.Finish()
		return err
	})
	defer func() { _ = releasing.Wait() }() // nothing may close the files under it

	naming := workers.Go(func() error {
		e.frames.AwaitNames()
		return nil
	})
	if err := e.await(naming); err != nil {
		return nil, err
	}
	parts, err := e.gather()
	if err := cmp.Or(err, e.await(releasing)); err != nil {
		return nil, err
	}
	return e.assemble(parts)
}

// askRuntimes names generated code. Where that shows an address to have been reused, the stacks change.
func (e *ending) askRuntimes() error {
	if err := e.frames.AskRuntimes(); err != nil || !e.frames.HasReused() {
		return err
	}
	draft, err := e.joined()
	if err != nil {
		return err
	}
	split := e.frames.SplitReused(draft)
	e.joined = func() (*profile.Profile, error) { return split, nil }
	return nil
}

// startDownloads lets the downloads begin, in the order of how many samples end in each module.
func (e *ending) startDownloads() error {
	if !e.resolver.Finder().Downloads() {
		return nil
	}
	draft, err := e.joined()
	if err != nil {
		return err
	}
	e.frames.WeighModules(draft)
	e.resolver.Finder().HoldDownloads(false)
	return nil
}

// linkages returns nil if no stack needs them.
func (a *analysis) linkages() ([]unwind.Linkage, error) {
	if !a.interner.HasChains() {
		return nil, nil
	}
	return a.frames.Linkages()
}

// await reports progress until a task has ended, and sends the preview if that takes long.
func (e *ending) await(task *workers.Task) error {
	tick := time.Tick(100 * time.Millisecond)
	late := time.After(500 * time.Millisecond)
	for {
		select {
		case <-task.Done():
			return task.Wait()
		case <-tick:
			e.report(1)
		case <-late:
			if err := e.preview(); err != nil {
				return err
			}
		}
	}
}

// gather returns the parts of the profile, with the names that are known so far.
func (e *ending) gather() (parts, error) {
	depth := frames.WithInlined
	if e.NoInline {
		depth = frames.OutermostOnly
	}
	names, namesErr := e.frames.Names(depth)
	draft, draftErr := e.joined()
	linkages, linkagesErr := e.linkages()
	return parts{draft, names, linkages}, cmp.Or(namesErr, draftErr, linkagesErr)
}

// sendPreview hands out a profile that is made from a copy of the draft.
func (e *ending) sendPreview() error {
	if e.Preview == nil {
		return nil
	}
	parts, err := e.gather()
	if err != nil {
		return err
	}
	early := *parts.draft
	early.Events = slices.Clone(early.Events)
	early.Threads = slices.Clone(early.Threads)
	early.Samples = slices.Clone(early.Samples)
	early.Stacks = early.Stacks.Clone()
	parts.draft = &early
	p, err := e.assemble(parts)
	if err != nil {
		return err
	}
	e.Preview(p)
	return nil
}
