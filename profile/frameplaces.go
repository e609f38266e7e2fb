package profile

import "slices"

// FramePlaces has the places of each frame of a profile: that of its function, and one for each inlined call.
// Goroutines may share it.
type FramePlaces struct {
	Places []Place

	all          []uint32 // indices into Places, one frame after another
	starts       []uint32 // where each frame's begin, and the last one's end
	incomplete   uint32   // the place IncompleteName
	reduce       func(Place) Place
	unnamedTitle func(*Frame) string
	ids          map[Place]uint32
}

// FramePlaces places all frames. Those to which reduce gives equal places have the same one.
func (p *Profile) FramePlaces(reduce func(Place) Place) *FramePlaces {
	places := placeFrames(p, p.Titles(), reduce, p.UnnamedTitle)
	places.incomplete = places.intern(Place{Name: IncompleteName})
	return places
}

// Of returns the indices in Places for a frame, outermost first. There is at least one.
func (f *FramePlaces) Of(frame FrameID) []uint32 { return f.all[f.starts[frame]:f.starts[frame+1]] }

func placeFrames(p *Profile, titles []string, reduce func(Place) Place, unnamedTitle func(*Frame) string) *FramePlaces {
	f := &FramePlaces{
		starts:       make([]uint32, 1, len(p.Frames)+1),
		reduce:       reduce,
		unnamedTitle: unnamedTitle,
		ids:          make(map[Place]uint32, len(p.Functions)),
	}
	f.placeNewFrames(p, titles)
	return f
}

// placeNewFrames goes on after the frames that have been placed, to which a transform may have added.
func (f *FramePlaces) placeNewFrames(p *Profile, titles []string) {
	latest := make([]uint32, len(p.Functions)) // a function's place is often its last one, which spares a hash
	for i := len(f.starts) - 1; i < len(p.Frames); i++ {
		frame := &p.Frames[i]
		module := p.ModuleName(frame.Module)
		for _, line := range slices.Backward(frame.Lines) {
			place := Place{Name: titles[line.Function], Module: module, File: line.File, Line: line.Line}
			if len(f.Places) == 0 || f.Places[latest[line.Function]] != f.reduce(place) {
				latest[line.Function] = f.intern(place)
			}
			f.all = append(f.all, latest[line.Function])
		}
		if len(frame.Lines) == 0 {
			f.all = append(f.all, f.intern(Place{Name: f.unnamedTitle(frame), Module: module}))
		}
		f.starts = append(f.starts, uint32(len(f.all)))
	}
}

func (f *FramePlaces) intern(place Place) uint32 {
	place = f.reduce(place)
	id, known := f.ids[place]
	if !known {
		id = uint32(len(f.Places))
		f.ids[place] = id
		f.Places = append(f.Places, place)
	}
	return id
}
