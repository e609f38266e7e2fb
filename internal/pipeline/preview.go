package pipeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/unwind"
)

// await reports progress until a task has ended, and calls slow once if that takes long.
func (p *pipeline) await(task *workers.Task, slow func() error) error {
	const step, long = 100 * time.Millisecond, 500 * time.Millisecond
	for tick, late := time.Tick(step), time.After(long); ; {
		select {
		case <-task.Done():
			return task.Wait()
		case <-tick:
			p.report(1)
		case <-late:
			if err := slow(); err != nil {
				return err
			}
		}
	}
}

// preview hands out a copy of the profile, with the names that are known so far.
func (p *pipeline) preview(joined <-chan struct{}, linkages func() ([]unwind.Linkage, error)) error {
	if p.Preview == nil {
		return nil
	}
	<-joined
	early := *p
	early.profile = new(*p.profile)
	early.profile.Events = slices.Clone(p.profile.Events)
	early.profile.Samples = slices.Clone(p.profile.Samples)
	early.profile.Stacks = p.profile.Stacks.Clone()
	early.profile.Threads = slices.Clone(p.profile.Threads)
	known, err := linkages()
	if err := cmp.Or(err, early.nameFrames()); err != nil {
		return err
	}
	if err := early.complete(known); err != nil {
		return err
	}
	p.Preview(early.profile)
	p.Preview = nil
	return nil
}
