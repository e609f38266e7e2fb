package frames

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// AskRuntimes names the frames that are no address in a file. The recordings must have been read to their ends.
func (t *Table) AskRuntimes() error {
	return workers.Guard(func() error {
		for id := range t.frames {
			if f := &t.frames[id]; f.module != nil && f.module.Code != nil {
				f.known = f.module.Code.Answers(uint64(f.offset))
			}
		}
		return nil
	})
}

// isReused reports whether the frame's address held several functions in turn.
func (f *frame) isReused() bool { return len(f.known) > 1 }

// HasReused reports whether SplitReused has anything to do.
func (t *Table) HasReused() bool {
	return slices.ContainsFunc(t.frames, func(f frame) bool { return f.isReused() })
}

// A version is one of the functions that an address held.
type version struct {
	frame  profile.FrameID
	answer int
}

// SplitReused adds a frame for each function that a reused address held.
// It returns the profile with the ones that fit each sample's time.
func (t *Table) SplitReused(p *profile.Profile) *profile.Profile {
	versions := map[version]profile.FrameID{}
	isReused := func(id profile.FrameID) bool { return t.frames[id].isReused() }
	return p.RewriteStacks(isReused, func(s *profile.Sample, stack []profile.StackFrame) []profile.StackFrame {
		for i, frame := range stack {
			if !isReused(frame.ID) {
				continue
			}
			v := version{frame.ID, answerAt(t.frames[frame.ID].known, s.Time)}
			if _, made := versions[v]; !made {
				versions[v] = t.addVersion(v)
			}
			stack[i].ID = versions[v]
		}
		return stack
	})
}

func (t *Table) addVersion(v version) profile.FrameID {
	f := t.frames[v.frame]
	f.known = f.known[v.answer : v.answer+1]
	t.frames = append(t.frames, f)
	return profile.FrameID(len(t.frames) - 1)
}

// answerAt returns the index of the answer that holds at a time.
func answerAt(answers []savednames.Answer, time int64) int {
	later, _ := slices.BinarySearchFunc(answers, time+1, func(answer savednames.Answer, time int64) int {
		return cmp.Compare(answer.Since, time)
	})
	return max(later-1, 0)
}
