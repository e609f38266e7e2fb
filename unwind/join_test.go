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

func TestJoin(t *testing.T) {
	type seen struct {
		thread   uint32
		nodes    []unwind.Node
		complete bool
	}
	whole, cut := seen{1, chain("abcm", 100, 200, 300, 400), true}, chain("db", 50, 200)
	for name, c := range map[string]struct {
		joiner unwind.Joiner
		others []seen
		cut    []unwind.Node
		want   string
	}{
		"a match":                  {unwind.Joiner{Match: 1}, []seen{whole}, cut, "cm joined"},
		"another stack pointer":    {unwind.Joiner{Match: 1}, []seen{whole}, chain("db", 50, 208), " stack_truncated"},
		"another thread":           {unwind.Joiner{Match: 1}, []seen{{17, whole.nodes, true}}, cut, " stack_truncated"},
		"two callers":              {unwind.Joiner{Match: 1}, []seen{whole, {1, chain("abxm", 100, 200, 300, 400), true}, whole}, cut, " stack_truncated"},
		"two callers further out":  {unwind.Joiner{Match: 1}, []seen{whole, {1, chain("ecx", 100, 300, 400), false}}, cut, " stack_truncated"},
		"through other cut stacks": {unwind.Joiner{Match: 1}, []seen{{1, chain("abc", 100, 200, 300), false}, {1, chain("ecm", 250, 300, 400), true}}, cut, "cm joined"},
		"no root seen":             {unwind.Joiner{Match: 1}, []seen{{1, chain("abc", 100, 200, 300), false}}, cut, "c joined_in_part"},
		"too few nodes match":      {unwind.Joiner{Match: 2}, []seen{whole}, chain("dxb", 50, 60, 200), " stack_truncated"},
		"enough nodes match":       {unwind.Joiner{Match: 2}, []seen{whole}, chain("dbc", 50, 200, 300), "m joined"},
		"seen only once":           {unwind.Joiner{Match: 1, Confirm: true}, []seen{whole}, cut, " stack_truncated"},
		"seen twice":               {unwind.Joiner{Match: 1, Confirm: true}, []seen{whole, whole}, cut, "cm joined"},
		"sp decreases":             {unwind.Joiner{Match: 1}, []seen{{1, chain("abcm", 100, 200, 150, 400), true}}, cut, " stack_truncated"},
		"a cycle":                  {unwind.Joiner{Match: 1}, []seen{{1, chain("abc", 1, 200, 200), false}, {1, chain("acb", 1, 200, 200), false}}, cut, " stack_truncated"},
	} {
		for _, cutComesFirst := range []bool{false, true} {
			j := c.joiner
			var end unwind.Seen
			if cutComesFirst {
				end = j.Add(1, c.cut, false)
			}
			for _, other := range c.others {
				j.Add(other.thread, other.nodes, other.complete)
			}
			if !cutComesFirst {
				end = j.Add(1, c.cut, false)
			}
			codes, stop := j.Join(nil, end, len(c.cut))
			got := ""
			for _, code := range codes {
				got += string(rune(code))
			}
			if got += " " + stop.String(); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
			if want := (unwind.JoinStats{Chains: 2, Joined: 1, NodesBefore: 6, NodesAfter: 8, Longest: 4}); name == "a match" && j.Stats != want {
				t.Errorf("got %+v, want %+v", j.Stats, want)
			}
		}
	}
}

// joinPlainly follows the rule without any of the Joiner's shortcuts, for runs of one node.
func joinPlainly(stacks [][]unwind.Node, cut []unwind.Node) (codes []uint32, stop profile.Stop) {
	for at := cut[len(cut)-1]; ; codes = append(codes, at.Code) {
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
	}
}

const rootSP = 100

func TestJoinFollowsItsRuleOnRandomStacks(t *testing.T) {
	random, joined := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		j := unwind.Joiner{Match: 1, Confirm: true}
		var stacks [][]unwind.Node
		var handles []unwind.Seen
		live := []unwind.Node{{Code: 1, SP: rootSP}} // outermost first
		for range 30 {
			for live = live[:max(len(live)-random.IntN(3), 1)]; len(live) < 2 || random.IntN(2) == 0; {
				live = append(live, unwind.Node{Code: 1 + random.Uint32N(4), SP: live[len(live)-1].SP - 1 - random.Uint32N(2)})
			}
			stack := slices.Clone(live[max(len(live)-5, 0):])
			slices.Reverse(stack)
			stacks, handles = append(stacks, stack), append(handles, j.Add(1, stack, len(live) <= 5))
		}
		for i, stack := range stacks {
			if stack[len(stack)-1].SP == rootSP {
				continue
			}
			want, wantStop := joinPlainly(stacks, stack)
			if got, stop := j.Join(nil, handles[i], len(stack)); stop != wantStop || !slices.Equal(got, want) {
				t.Fatalf("%v among %v: got %v %v, want %v %v", stack, stacks, got, stop, want, wantStop)
			}
			joined += min(len(want), 1)
		}
	}
	if joined < 100 {
		t.Errorf("only %d stacks were joined", joined)
	}
}
