// Package hotspots finds where a profile's weight lies: in which of the user's lines, and in which process, thread,
// module or file. It makes no text.
package hotspots

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// OwnLines is a profile's weight, with each sample charged to the innermost line of the user's own code in its stack.
type OwnLines struct {
	Lines   []*Line // heaviest first
	Unowned uint64  // of the samples that have no own code in their stacks
}

// A Line is a line of the user's code or, where a binary has no lines, a whole function.
type Line struct {
	profile.Place
	Frame  profile.FrameID // one of those that have the line
	Weight uint64
	Self   uint64 // the part that it spends in its own instructions
	Calls  []Call // the rest, heaviest first
}

// A Share is the weight of a function within a Line or a Call.
type Share struct {
	profile.Place
	Weight uint64
}

// A Call is a function that a line calls, and that is not the user's.
type Call struct {
	Share
	// Ends says where the time ends up, heaviest first. Within another binary that is the function by which it was
	// entered, since "malloc" says more than the allocator's helpers. The kernel counts for the code that entered it,
	// except for page faults, at which the name of that code gives no hint.
	Ends []Share
}

// FindOwnLines charges weights to lines. Only the first few get their Self and Calls, or all if detailed is 0.
// The places are those ByFunction.
func FindOwnLines(
	p *profile.Profile, weights *profile.StackWeights, places *profile.FramePlaces, own *profile.OwnCode, detailed int,
) OwnLines {
	c := charger{profile: p, weights: weights, places: places, ownDepth: ownDepths(p, own)}
	if !slices.ContainsFunc(c.ownDepth, func(depth int32) bool { return depth != notOwn }) {
		return OwnLines{Unowned: weights.Total}
	}
	c.findOwners()
	result := c.chargeLines()
	if detailed == 0 || detailed > len(result.Lines) {
		detailed = len(result.Lines)
	}
	c.listCalls(result.Lines[:detailed])
	return result
}

const notOwn = -1

// ownDepths returns, by frame, how many inlined functions lie within its innermost own line, or notOwn.
func ownDepths(p *profile.Profile, own *profile.OwnCode) []int32 {
	depths := make([]int32, len(p.Frames))
	for frame := range depths {
		depths[frame] = int32(own.Innermost(profile.FrameID(frame)))
	}
	return depths
}

type charger struct {
	profile  *profile.Profile
	weights  *profile.StackWeights
	places   *profile.FramePlaces
	ownDepth []int32           // by frame
	owners   []profile.StackID // by stack: its part up to the innermost frame with own code, or 0
	lines    []*Line           // by frame
}

func (c *charger) frameOf(stack profile.StackID) profile.FrameID {
	_, frame := c.profile.Stacks.Pop(stack)
	return frame
}

func (c *charger) findOwners() {
	c.owners = make([]profile.StackID, len(c.weights.Self))
	for stack := profile.StackID(1); int(stack) < len(c.owners); stack++ {
		callers, frame := c.profile.Stacks.Pop(stack)
		if c.ownDepth[frame] == notOwn {
			c.owners[stack] = c.owners[callers]
		} else {
			c.owners[stack] = stack
		}
	}
}

func (c *charger) chargeLines() (result OwnLines) {
	byFrame := make([]uint64, len(c.profile.Frames))
	for stack, weight := range c.weights.Self {
		if owner := c.owners[stack]; owner == 0 {
			result.Unowned += weight
		} else if weight > 0 {
			byFrame[c.frameOf(owner)] += weight
		}
	}
	c.lines = make([]*Line, len(byFrame))
	known := map[profile.Place]*Line{}
	for frame, weight := range byFrame {
		if weight == 0 {
			continue
		}
		place := c.ownPlace(profile.FrameID(frame))
		line := known[place]
		if line == nil {
			line = &Line{Place: place, Frame: profile.FrameID(frame)}
			known[place] = line
			result.Lines = append(result.Lines, line)
		}
		line.Weight += weight
		c.lines[frame] = line
	}
	slices.SortFunc(result.Lines, func(a, b *Line) int {
		return heavierFirst(Share{a.Place, a.Weight}, Share{b.Place, b.Weight})
	})
	return result
}

// placeAt returns the index of the place of a frame that has depth inlined functions within it.
func (c *charger) placeAt(frame profile.FrameID, depth int32) uint32 {
	outermostFirst := c.places.Of(frame)
	return outermostFirst[len(outermostFirst)-1-int(depth)]
}

func (c *charger) ownPlace(frame profile.FrameID) profile.Place {
	depth := c.ownDepth[frame]
	place := c.places.Places[c.placeAt(frame, depth)]
	if lines := c.profile.Frames[frame].Lines; len(lines) > 0 {
		place.File = lines[depth].File
		place.Line = lines[depth].Line
	}
	return place
}

func heavierFirst(a, b Share) int {
	if a.Weight != b.Weight {
		return cmp.Compare(b.Weight, a.Weight)
	}
	return a.Compare(b.Place)
}
