package hotspots

import (
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A route is how a sample leaves the user's code: the places of the function that is called, and of its end.
type route struct{ call, end uint32 }

// listCalls fills in Self and Calls.
func (c *charger) listCalls(lines []*Line) {
	routes := make(map[*Line]map[route]uint64, len(lines))
	for _, line := range lines {
		routes[line] = map[route]uint64{}
	}
	routesOfFrame := make([]map[route]uint64, len(c.lines))
	for frame, line := range c.lines {
		routesOfFrame[frame] = routes[line]
	}
	for stack, weight := range c.weights.Self {
		if weight == 0 || c.owners[stack] == 0 {
			continue
		}
		frame := c.frameOf(c.owners[stack])
		switch {
		case routesOfFrame[frame] == nil:
		case int(c.owners[stack]) == stack && c.ownDepth[frame] == 0:
			c.lines[frame].Self += weight
		default:
			routesOfFrame[frame][c.routeOf(profile.StackID(stack))] += weight
		}
	}
	for _, line := range lines {
		line.Calls = c.callsOf(routes[line])
	}
}

// routeOf is for a stack whose innermost function is not the user's.
func (c *charger) routeOf(stack profile.StackID) route {
	owner := c.owners[stack]
	var foreign []profile.FrameID // innermost first
	for stack != owner {
		callers, frame := c.profile.Stacks.Pop(stack)
		foreign = append(foreign, frame)
		stack = callers
	}
	var r route
	ownFrame := c.frameOf(owner)
	if depth := c.ownDepth[ownFrame]; depth > 0 {
		r.call = c.placeAt(ownFrame, depth-1)
	} else {
		r.call = c.places.Of(foreign[len(foreign)-1])[0]
	}
	r.end = r.call
	if end, found := c.endOf(foreign, c.profile.Frames[ownFrame].Module); found {
		r.end = c.places.Of(end)[0]
	}
	return r
}

// endOf returns the frame that Call.Ends describes. The frames are innermost first.
func (c *charger) endOf(frames []profile.FrameID, ownModule profile.ModuleID) (end profile.FrameID, found bool) {
	moduleOf := func(frame profile.FrameID) profile.ModuleID { return c.profile.Frames[frame].Module }
	for len(frames) > 0 && !c.isInUserSpace(frames[0]) {
		end = frames[0]
		found = true
		frames = frames[1:]
	}
	if found && strings.Contains(c.places.Places[c.places.Of(end)[0]].Name, "page_fault") {
		return end, true
	}
	if len(frames) == 0 {
		return 0, false
	}
	end = frames[0]
	for _, caller := range frames[1:] {
		if moduleOf(end) == ownModule || moduleOf(caller) != moduleOf(end) {
			break
		}
		end = caller
	}
	return end, true
}

func (c *charger) isInUserSpace(frame profile.FrameID) bool {
	module := c.profile.Frames[frame].Module
	return module != profile.NoModule && c.profile.Modules[module].Kind != profile.Kernel
}

func (c *charger) callsOf(routes map[route]uint64) (calls []Call) {
	indices := map[uint32]int{}
	for r, weight := range routes {
		index, known := indices[r.call]
		if !known {
			index = len(calls)
			indices[r.call] = index
			calls = append(calls, Call{Share: Share{Place: c.places.Places[r.call]}})
		}
		call := &calls[index]
		call.Weight += weight
		if r.end != r.call {
			call.Ends = append(call.Ends, Share{Place: c.places.Places[r.end], Weight: weight})
		}
	}
	for _, call := range calls {
		slices.SortFunc(call.Ends, heavierFirst)
	}
	slices.SortFunc(calls, func(a, b Call) int { return heavierFirst(a.Share, b.Share) })
	return calls
}
