package unwind_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// chain turns letters, innermost first, into nodes at the given stack pointers.
func chain(letters string, sps ...uint32) (nodes []unwind.Node) {
	for i, sp := range sps {
		nodes = append(nodes, unwind.Node{Code: uint32(letters[i]), SP: sp})
	}
	return nodes
}

// A seen is a stack that a Joiner is given.
type seen struct {
	thread   uint32
	nodes    []unwind.Node
	complete bool
}

func wholeStack(letters string, sps ...uint32) seen {
	return seen{thread: 1, nodes: chain(letters, sps...), complete: true}
}

func cutStack(letters string, sps ...uint32) seen {
	return seen{thread: 1, nodes: chain(letters, sps...)}
}

// A joinCase is a cut stack among others, and the letters and the stop that joining gives it.
type joinCase struct {
	joiner unwind.Joiner
	others []seen
	cut    []unwind.Node
	want   string
}

// join adds the cut stack after so many of the others.
func (c *joinCase) join(after int) (string, unwind.JoinStats) {
	j := c.joiner
	for _, other := range c.others[:after] {
		j.Add(other.thread, other.nodes, other.complete)
	}
	handle := j.Add(1, c.cut, false)
	for _, other := range c.others[after:] {
		j.Add(other.thread, other.nodes, other.complete)
	}
	codes, stop := j.Join(nil, handle, len(c.cut))
	var letters []rune
	for _, code := range codes {
		letters = append(letters, rune(code))
	}
	return string(letters) + " " + stop.String(), j.Stats
}

func TestJoin(t *testing.T) {
	const refused = " stack_truncated"
	whole := wholeStack("abcm", 100, 200, 300, 400)
	rootless := cutStack("abc", 100, 200, 300)
	cut := chain("db", 50, 200)
	byOne := unwind.Joiner{Match: 1}
	byTwo := unwind.Joiner{Match: 2}
	confirming := unwind.Joiner{Match: 1, Confirm: true}
	for name, c := range map[string]joinCase{
		"a match":                  {byOne, []seen{whole}, cut, "cm joined"},
		"another stack pointer":    {byOne, []seen{whole}, chain("db", 50, 208), refused},
		"another thread":           {byOne, []seen{{thread: 17, nodes: whole.nodes, complete: true}}, cut, refused},
		"two callers":              {byOne, []seen{whole, wholeStack("abxm", 100, 200, 300, 400), whole}, cut, refused},
		"two callers further out":  {byOne, []seen{whole, cutStack("ecx", 100, 300, 400)}, cut, refused},
		"through other cut stacks": {byOne, []seen{rootless, wholeStack("ecm", 250, 300, 400)}, cut, "cm joined"},
		"no root seen":             {byOne, []seen{rootless}, cut, "c joined_in_part"},
		"too few nodes match":      {byTwo, []seen{whole}, chain("dxb", 50, 60, 200), refused},
		"enough nodes match":       {byTwo, []seen{whole}, chain("dbc", 50, 200, 300), "m joined"},
		"seen only once":           {confirming, []seen{whole}, cut, refused},
		"seen twice":               {confirming, []seen{whole, whole}, cut, "cm joined"},
		"sp decreases":             {byOne, []seen{wholeStack("abcm", 100, 200, 150, 400)}, cut, refused},

		"a cycle": {byOne, []seen{cutStack("abc", 1, 200, 200), cutStack("acb", 1, 200, 200)}, cut, refused},
	} {
		for _, after := range []int{0, len(c.others)} {
			if got, _ := c.join(after); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestJoinStats(t *testing.T) {
	c := joinCase{
		joiner: unwind.Joiner{Match: 1},
		others: []seen{wholeStack("abcm", 100, 200, 300, 400)},
		cut:    chain("db", 50, 200),
	}
	want := unwind.JoinStats{Chains: 2, Joined: 1, NodesBefore: 6, NodesAfter: 8, Longest: 4}
	for after := range 2 {
		if _, got := c.join(after); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

// joinPlainly follows the rule without any of the Joiner's shortcuts, for runs of one node.
func joinPlainly(stacks [][]unwind.Node, cut []unwind.Node) (codes []uint32, stop profile.Stop) {
	at := cut[len(cut)-1]
	for {
		var callers []unwind.Node // the zero node stands for the root
		for _, stack := range stacks {
			if i := slices.Index(stack, at); i > 0 && i+1 < len(stack) {
				callers = append(callers, stack[i+1])
			} else if i > 0 && at.SP == rootSP {
				callers = append(callers, unwind.Node{})
			}
		}
		switch {
		case len(callers) == 0 && len(codes) > 0:
			return codes, profile.JoinedInPart
		case len(callers) < 2 || len(slices.Compact(callers)) > 1:
			return nil, profile.StackTruncated
		case callers[0] == unwind.Node{}:
			return codes, profile.Joined
		}
		at = callers[0]
		codes = append(codes, at.Code)
	}
}

const rootSP = 100

// randomStacks samples a thread that calls and returns at random, and cuts its stacks after five frames.
func randomStacks(random *rand.Rand) (stacks [][]unwind.Node) {
	live := []unwind.Node{{Code: 1, SP: rootSP}} // outermost first
	for range 30 {
		returns := random.IntN(3)
		live = live[:max(len(live)-returns, 1)]
		for len(live) < 2 || random.IntN(2) == 0 {
			code := 1 + random.Uint32N(4)
			frameSize := 1 + random.Uint32N(2)
			live = append(live, unwind.Node{Code: code, SP: live[len(live)-1].SP - frameSize})
		}
		stack := slices.Clone(live[max(len(live)-5, 0):])
		slices.Reverse(stack)
		stacks = append(stacks, stack)
	}
	return stacks
}

func reachesRoot(stack []unwind.Node) bool { return stack[len(stack)-1].SP == rootSP }

func TestJoinFollowsItsRuleOnRandomStacks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	joined := 0
	for range 300 {
		j := unwind.Joiner{Match: 1, Confirm: true}
		stacks := randomStacks(random)
		var handles []unwind.Seen
		for _, stack := range stacks {
			handles = append(handles, j.Add(1, stack, reachesRoot(stack)))
		}
		for i, stack := range stacks {
			if reachesRoot(stack) {
				continue
			}
			want, wantStop := joinPlainly(stacks, stack)
			if got, stop := j.Join(nil, handles[i], len(stack)); stop != wantStop || !slices.Equal(got, want) {
				t.Fatalf("%v among %v: got %v %v, want %v %v", stack, stacks, got, stop, want, wantStop)
			}
			if len(want) > 0 {
				joined++
			}
		}
	}
	if joined < 100 {
		t.Errorf("only %d stacks were joined", joined)
	}
}
