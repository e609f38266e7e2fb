package viewer

import "github.com/stackloom/stackloom/profile"

// storedActivity has the running samples of each track, counted in bins of time.
type storedActivity struct {
	BinTime   int64                    `json:"binTime"`
	Tracks    [][originCount]storedRow `json:"tracks"`
	Processes []storedProcess          `json:"processes"`
}

// A storedRow leaves out the bins that are empty.
type storedRow struct {
	Gaps   []int `json:"gaps"` // from each bin's number to the next's, starting at 0
	Counts []int `json:"counts"`
}

type storedProcess struct {
	Tracks    []int `json:"tracks"`
	FamilyEnd int   `json:"familyEnd"`
}

func (v *shownProfile) storeActivity(event profile.EventID) storedActivity {
	const bins = 1024 // more than the timeline has columns
	stored := storedActivity{BinTime: (v.end-v.start)/bins + 1}
	// Bins hold whole intervals, or steady work would look jagged.
	if interval := v.Interval(event); interval > 0 && stored.BinTime > interval/2 {
		stored.BinTime = (stored.BinTime + interval - 1) / interval * interval
	}
	q := &query{event: event, period: period{v.start, v.start + bins*stored.BinTime}, width: bins}
	for n := range v.byEvent[event].tracks() {
		var rows [originCount]storedRow
		for of, counts := range v.activityOf(q, n) {
			rows[of] = storeRow(counts)
		}
		stored.Tracks = append(stored.Tracks, rows)
	}
	for _, p := range v.byEvent[event].processes() {
		stored.Processes = append(stored.Processes, storedProcess{append([]int{}, p.Tracks...), p.FamilyEnd})
	}
	return stored
}

func storeRow(counts []int) storedRow {
	stored := storedRow{Gaps: []int{}, Counts: []int{}}
	previous := 0
	for bin, count := range counts {
		if count != 0 {
			stored.Gaps = append(stored.Gaps, bin-previous)
			stored.Counts = append(stored.Counts, count)
			previous = bin
		}
	}
	return stored
}
