package viewer

// activity answers with the number of running samples in each column.
// It has a row for each process that is asked for, and then one for each track.
func (v *shownProfile) activity(q *query) any {
	tracks := v.byEvent[q.event].tracks()
	rows := [][]int{}
	for _, member := range q.processes {
		row := make([]int, q.width)
		for n := range tracks {
			if tracks[n].PID == tracks[member].PID {
				v.addActivity(row, &tracks[n], q.period)
			}
		}
		rows = append(rows, row)
	}
	for _, n := range q.tracks {
		row := make([]int, q.width)
		v.addActivity(row, &tracks[n], q.period)
		rows = append(rows, row)
	}
	return rows
}

func (v *shownProfile) addActivity(row []int, t *track, p period) {
	v.eachColumn(t.Samples, p, len(row), func(column, from, to int) { row[column] += t.count(from, to) })
	v.eachColumn(t.sleeps, p, len(row), func(column, from, to int) { row[column] -= to - from })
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
