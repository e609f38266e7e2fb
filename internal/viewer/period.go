package viewer

// A period is the time from one moment up to another, which it excludes.
type period struct{ from, to int64 }

func (p period) meets(other period) bool { return p.from < other.to && other.from < p.to }

func (p period) length() int64 { return p.to - p.from }

// including returns the shortest period that holds both.
func (p period) including(other period) period {
	return period{min(p.from, other.from), max(p.to, other.to)}
}

// within returns the part of the period that is in the other. If there is none, its length is 0.
func (p period) within(other period) period {
	from := max(p.from, other.from)
	return period{from, max(from, min(p.to, other.to))}
}

// overlap returns the time that is in both.
func (p period) overlap(other period) int64 { return p.within(other).length() }
