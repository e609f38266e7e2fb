package timeline

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/stackloom/stackloom/internal/trie"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// A ThreadKey identifies a thread. Tids alone are reused.
type ThreadKey struct{ PID, TID int32 }

// Options adjusts a Builder.
type Options struct {
	Interval time.Duration // 1 ms if 0
	// Resolver returns what names the addresses of a process. Without one, every frame is profile.NameNotLoaded.
	Resolver func(pid int32) *symbol.Resolver
}

// Totals counts what a Builder holds.
type Totals struct {
	Frames, Threads, Timelines, Samples int
	SummedFrames, DeepestStack          int
	ClampedTimes                        int   // samples that were earlier than their thread's last
	End                                 int64 // of the last slice
}

// A Builder collects samples by address, and never waits for their names. Goroutines may share it. It needs no closing.
type Builder struct {
	options Options

	mu      sync.Mutex
	threads []*thread
	byKey   map[ThreadKey]*thread
	frames  []Frame
	ids     map[frameKey]uint32
	pending []uint32
	stacks  trie.Trie
	totals  Totals

	last       []uint64 // the stack before, which the next mostly shares
	lastPID    int32
	lastStacks []uint32 // from its outermost frame in
}

type frameKey struct {
	address uint64
	pid     int32
}

type thread struct {
	key    ThreadKey
	name   string
	times  []int64
	stacks []uint32
}

// NewBuilder returns an empty Builder.
func NewBuilder(options Options) *Builder {
	options.Interval = cmp.Or(options.Interval, time.Millisecond)
	return &Builder{options: options, byKey: map[ThreadKey]*thread{}, ids: map[frameKey]uint32{}}
}

func (b *Builder) thread(key ThreadKey) *thread {
	t := b.byKey[key]
	if t == nil {
		t = &thread{key: key}
		b.byKey[key], b.threads = t, append(b.threads, t)
	}
	return t
}

// Name names a thread, at any time. The last name wins.
func (b *Builder) Name(key ThreadKey, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.thread(key).name = name
}

// Add adds a sample at a time in nanoseconds. Its stack is innermost first.
func (b *Builder) Add(key ThreadKey, at int64, stack []uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.thread(key)
	if n := len(t.times); n == 0 {
		b.totals.Timelines++
	} else if at < t.times[n-1] {
		at, b.totals.ClampedTimes = t.times[n-1], b.totals.ClampedTimes+1
	}
	t.times, t.stacks = append(t.times, at), append(t.stacks, b.intern(key.PID, stack))
	b.totals.Samples, b.totals.SummedFrames = b.totals.Samples+1, b.totals.SummedFrames+len(stack)
	b.totals.DeepestStack, b.totals.End = max(b.totals.DeepestStack, len(stack)), max(b.totals.End, at+int64(b.options.Interval/2))
}

func (b *Builder) intern(pid int32, stack []uint64) (id uint32) {
	shared := 0
	for pid == b.lastPID && shared < min(len(stack), len(b.last)) && stack[len(stack)-1-shared] == b.last[len(b.last)-1-shared] {
		id, shared = b.lastStacks[shared], shared+1
	}
	b.last, b.lastPID, b.lastStacks = append(b.last[:0], stack...), pid, b.lastStacks[:shared]
	for _, address := range slices.Backward(stack[:len(stack)-shared]) {
		id = b.stacks.Child(id, b.frame(frameKey{address, pid}))
		b.lastStacks = append(b.lastStacks, id)
	}
	return id
}

func (b *Builder) frame(key frameKey) uint32 {
	id, known := b.ids[key]
	if known {
		return id
	}
	id, b.ids[key] = uint32(len(b.frames)), uint32(len(b.frames))
	f := Frame{Address: key.address, Status: profile.NameNotLoaded}
	if b.options.Resolver != nil {
		if resolver := b.options.Resolver(key.pid); resolver != nil {
			f.Status, f.query, b.pending = profile.NamePending, resolver.Query(key.address), append(b.pending, id)
		}
	}
	b.frames = append(b.frames, f)
	return id
}

// Refresh takes in the names that have arrived, and reports whether any are still pending.
func (b *Builder) Refresh() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending = slices.DeleteFunc(b.pending, func(id uint32) bool { return b.frames[id].settle() })
	return len(b.pending) > 0
}

// Totals returns the counts so far.
func (b *Builder) Totals() Totals {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.totals.Frames, b.totals.Threads = len(b.frames), len(b.threads)
	return b.totals
}

// Threads returns all threads, in the order in which they were first seen.
func (b *Builder) Threads() (threads []profile.Thread) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.threads {
		threads = append(threads, profile.Thread{PID: t.key.PID, TID: t.key.TID, Name: t.name})
	}
	return threads
}

// Frames returns all distinct addresses, in the order in which they were first seen.
func (b *Builder) Frames() []Frame {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.frames)
}

// A Timeline is one thread's slices, with the names that were known when it was made. Goroutines may share it.
type Timeline struct {
	Slices []Slice // by their ends
	tree   trie.Trie
	frames []Frame // by label
}

// Node returns the parent of a node other than the root, and its label.
func (t *Timeline) Node(id profile.NodeID) (parent profile.NodeID, label int) {
	node := t.tree.Nodes()[id]
	return profile.NodeID(node.Parent), int(node.Step)
}

// Frame returns the first frame that was seen of a slice's function.
func (t *Timeline) Frame(s Slice) Frame {
	_, label := t.Node(s.Node)
	return t.frames[label]
}

// Timeline returns nil for a thread without samples. Frames are merged by module
// and function, or by module and address where the function is unknown.
func (b *Builder) Timeline(key ThreadKey) *Timeline {
	b.mu.Lock()
	defer b.mu.Unlock()
	thread := b.byKey[key]
	if thread == nil || len(thread.times) == 0 {
		return nil
	}
	t, labels, stacks := &Timeline{}, map[Frame]uint32{}, b.stacks.Nodes()
	nodes := make([]uint32, len(stacks))
	var convert func(stack uint32) uint32
	convert = func(stack uint32) uint32 {
		if stack != trie.Root && nodes[stack] == trie.Root {
			frame := b.frames[stacks[stack].Step]
			parent, identity := convert(stacks[stack].Parent), frame.identity()
			if _, known := labels[identity]; !known {
				labels[identity], t.frames = uint32(len(t.frames)), append(t.frames, frame)
			}
			nodes[stack] = t.tree.Child(parent, labels[identity])
		}
		return nodes[stack]
	}
	cutter := slicer{tree: t, interval: int64(b.options.Interval), emit: func(s Slice) { t.Slices = append(t.Slices, s) }}
	for i, at := range thread.times {
		cutter.add(at, profile.NodeID(convert(thread.stacks[i])))
	}
	cutter.close()
	return t
}
