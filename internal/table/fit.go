package table

import (
	"cmp"
	"slices"
)

// fit returns the width of each column on a screen. It is 0 for those that are left out.
func (t *Table) fit(screenWidth int) []int {
	widths := t.naturalWidths()
	if screenWidth == 0 {
		return widths
	}
	room := screenWidth - Width(t.Indent) + len(gap) // no gap follows the last column
	least := t.leastWidths(widths)
	for i, column := range slices.Backward(t.columns) {
		if column.Spare && spanOf(least) > room {
			widths[i] = 0
			least[i] = 0
		}
	}
	shrink(widths, least, room)
	const lastResort = 4
	for i, column := range t.columns {
		if column.Cut != CutNever {
			least[i] = min(least[i], lastResort)
		}
	}
	shrink(widths, least, room)
	return widths
}

func (t *Table) naturalWidths() []int {
	widths := make([]int, len(t.columns))
	for _, r := range t.rows {
		for i, cell := range r.cells {
			widths[i] = max(widths[i], Width(cell.Text))
		}
	}
	for i, column := range t.columns {
		if widths[i] > 0 || len(t.rows) == 0 {
			widths[i] = max(widths[i], Width(column.Heading))
		}
	}
	return widths
}

func (t *Table) leastWidths(natural []int) []int {
	least := slices.Clone(natural)
	for i, column := range t.columns {
		if column.Cut != CutNever {
			least[i] = min(natural[i], cmp.Or(column.Least, defaultLeast))
		}
	}
	return least
}

// shrink narrows the widest column that can give way, until all fit or none can.
func shrink(widths, least []int, room int) {
	for excess := spanOf(widths) - room; excess > 0; excess-- {
		widest := -1
		for i, width := range widths {
			if width > least[i] && (widest < 0 || width >= widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

// spanOf returns the width of columns, each with the gap after it.
func spanOf(widths []int) (span int) {
	for _, width := range widths {
		if width > 0 {
			span += width + len(gap)
		}
	}
	return span
}
