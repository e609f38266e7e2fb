package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/unwind"
)

// A kernel can put off collecting a user chain until the thread leaves it, and
// send that one chain for all samples taken meanwhile. A cookie ties them together.
type cookie struct {
	tid   int32 // which, unlike the profile's thread, survives a change of name
	value uint64
}

type waiting struct {
	sample int
	inUser bool
}

func (c *collector) awaitChain(s *pending) {
	if c.awaiting == nil {
		c.awaiting = map[cookie][]waiting{}
	}
	key := cookie{s.record.TID, s.cookie}
	c.awaiting[key] = append(c.awaiting[key], waiting{len(c.profile.Samples), s.inUser})
}

// deliverChain puts a deferred chain under the frames of the samples that wait for it.
func (c *collector) deliverChain(chain *pending) {
	key := cookie{chain.record.TID, chain.cookie}
	for _, w := range c.awaiting[key] {
		s, callers := &c.profile.Samples[w.sample], chain.Stack
		if w.inUser { // it has the chain's first frame already
			callers, _ = c.profile.Stacks.Pop(callers)
		}
		s.Stack = pushAll(&c.profile.Stacks, callers, slices.Collect(c.profile.Stacks.Frames(s.Stack)))
		s.Stop, s.Flags = chain.Stop, s.Flags|chain.Flags
	}
	delete(c.awaiting, key)
}

// endsExec reports whether a deferred chain is the start of a new program, rather than the caller of exec.
func (w *worker) endsExec(chain *pending) bool {
	if len(w.frames) != 1 || !chain.view.MayBeStarting() {
		return false
	}
	site := w.unwinder.Sites()[w.frames[0].Site]
	return site.Module != nil && site.Module.Linkage(site.Offset) == unwind.LinkageRoot
}
