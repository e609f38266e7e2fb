package profile

// RunCount returns how many runs the profile holds, those without samples included. A run is one execution of what
// was recorded: each input is one, or several if record --repeat made it. Thread.Run says which a sample belongs to.
func (p *Profile) RunCount() int {
	count := 0
	for _, input := range p.Inputs {
		if !input.SharesRun {
			count += 1 + input.Repeats
		}
	}
	for i := range p.Threads { // a profile that was built by hand may list no inputs
		count = max(count, p.Threads[i].Run+1)
	}
	return count
}

// MaxRuns is the most runs that one input can hold.
const MaxRuns = 100_000
