package profile

// An Event is something that was sampled, such as cycles.
type Event struct {
	Name      string
	Unit      string // of Weight: "nanoseconds", "bytes", "count", or another that a pprof file names
	Samples   int    // the sum of its samples' counts
	Weight    uint64
	StackCopy int  // bytes of stack that the recorder copied with each sample
	Switch    bool // each sample is a thread leaving the CPU
	Sampling  Sampling
}

// Sampling is how often the recorder was asked to sample an event. At most one field is set.
// Neither is if the recording does not say, or if merged recordings differ.
type Sampling struct {
	Period    uint64 // the weight from one sample to the next, in the event's unit
	Frequency uint64 // samples a second, for which the kernel kept adjusting the period
}

// A Sample is one observation of a thread, or several that are alike. Its size decides much of the speed.
type Sample struct {
	Time   int64  // nanoseconds on the recording's clock
	Weight uint64 // the event's period; with Repeats, the sum for all
	Stack  StackID
	Thread ThreadID
	// Repeats is how many observations it stands for beyond the first, as an entry of a pprof file may.
	Repeats uint32
	Labels  LabelSetID
	CPU     int16 // -1 if not recorded
	Event   EventID
	// Inferred is how many of the outermost frames were not seen in this sample, but joined on from others.
	Inferred uint16
	Stop     Stop
	Flags    Flags
}

// Flags are further facts about a sample.
type Flags uint8

// The flags of a sample.
const (
	// Derived marks a counter that was read along with another event's sample. It was no record of its own.
	Derived Flags = 1 << iota
	// Chained marks a stack that the recorder collected by frame pointers, and Traced one that it collected otherwise.
	// One with both was unwound first, and continued by frame pointers.
	Chained
	Traced
	// SkipsCaller marks a chain that passes through a function without a frame pointer, whose caller it lacks.
	SkipsCaller
	// MayLackJIT marks a stack that seems to end for want of information about generated code.
	MayLackJIT
	// ShortCopy marks a sample for which the kernel copied less stack than was asked for.
	ShortCopy
	// Asleep marks a sample that stands for a whole sleep, which starts at its Time and lasts its Weight.
	Asleep
	// Between marks wall-clock time in which a thread ran between observations. It counts as no sample.
	Between
)

// Count returns how many observations the sample stands for.
func (s *Sample) Count() int {
	if s.Flags&Between != 0 {
		return 0
	}
	return 1 + int(s.Repeats)
}

// End returns the sample's time, or the end of the time that it stands for if it is Asleep or Between.
func (s *Sample) End() int64 {
	if s.Flags&(Asleep|Between) != 0 {
		return s.Time + int64(s.Weight)
	}
	return s.Time
}
