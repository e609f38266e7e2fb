package workers

import "cmp"

// Ordered calls produce(0) to produce(n-1) on all cores, and consume on each result
// in order. Each call gets a state of its own, which later calls reuse.
func Ordered[S any](n int, produce func(i int, state *S) error, consume func(state *S) error) error {
	type slot struct {
		state S
		task  *Task
	}
	if n == 1 { // handing it to another thread would take longer than a short job
		var state S
		if err := Guard(func() error { return produce(0, &state) }); err != nil {
			return err
		}
		return consume(&state)
	}
	slots := make([]slot, Count()+1)
	var err error
	for i := range n + len(slots) {
		s := &slots[i%len(slots)]
		if s.task != nil {
			err = cmp.Or(err, s.task.Wait())
			if err == nil {
				err = consume(&s.state)
			}
			s.task = nil
		}
		if i < n && err == nil {
			s.task = Go(func() error { return produce(i, &s.state) })
		}
	}
	return err
}
