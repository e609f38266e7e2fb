package viewer

// An activity has the number of running samples in each column, for each origin.
type activity [originCount][]int

// activity answers with a row for each family that is asked for, then for each process, and then for each track.
func (v *shownProfile) activity(q *query) any {
	processes := v.byEvent[q.event].processes()
	rows := []activity{}
	for _, n := range q.families {
		var members []int
		for _, p := range processes[n:processes[n].FamilyEnd] {
			members = append(members, p.Tracks...)
		}
		rows = append(rows, v.activityOf(q, members...))
	}
	for _, n := range q.processes {
		rows = append(rows, v.activityOf(q, processes[n].Tracks...))
	}
	for _, n := range q.tracks {
		rows = append(rows, v.activityOf(q, n))
	}
	return rows
}

func (v *shownProfile) activityOf(q *query, members ...int) (row activity) {
	tracks := v.byEvent[q.event].tracks()
	for of := range row {
		counts := make([]int, q.width)
		for _, n := range members {
			s := &tracks[n].running[of]
			v.eachColumn(s.samples, q.period, q.width, func(column, from, to int) {
				counts[column] += s.count(from, to)
			})
		}
		row[of] = counts
	}
	return row
}

// eachColumn divides a period into columns, and visits each that has some of the samples, with the range of those.
func (v *shownProfile) eachColumn(samples []uint32, p period, columns int, visit func(column, from, to int)) {
	columnTime := max(p.length()/int64(columns), 1)
	end := v.countBefore(samples, p.from+columnTime*int64(columns))
	for from := v.countBefore(samples, p.from); from < end; {
		column := (v.Samples[samples[from]].Time - p.from) / columnTime
		to := from + v.countBefore(samples[from:end], p.from+(column+1)*columnTime)
		visit(int(column), from, to)
		from = to
	}
}
