package timedpprof

import (
	"errors"
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A storedParent is an entry of a table, in which it comes after its own parent. Entries are numbered from 1.
type storedParent struct {
	PID    int32
	Name   string
	Parent int `json:",omitzero"`
}

// storeParents returns the table, and notes in each stored thread the number of its parent.
func storeParents(threads []profile.Thread, stored []storedThread) (table []storedParent) {
	numbers := map[*profile.Parent]int{}
	for i, thread := range threads {
		var unlisted []*profile.Parent
		for parent := thread.Parent; parent != nil && numbers[parent] == 0; parent = parent.Parent {
			unlisted = append(unlisted, parent)
		}
		for _, parent := range slices.Backward(unlisted) {
			table = append(table, storedParent{PID: parent.PID, Name: parent.Name, Parent: numbers[parent.Parent]})
			numbers[parent] = len(table)
		}
		stored[i].Parent = numbers[thread.Parent]
	}
	return table
}

var errNoParent = errors.New("a process has an unknown parent")

// restoreParents gives the restored threads their parents.
func (p storedProfile) restoreParents(threads []profile.Thread) error {
	byNumber := []*profile.Parent{nil}
	isKnown := func(number int) bool { return number >= 0 && number < len(byNumber) }
	for _, stored := range p.Parents {
		if !isKnown(stored.Parent) {
			return errNoParent
		}
		parent := &profile.Parent{PID: stored.PID, Name: stored.Name, Parent: byNumber[stored.Parent]}
		byNumber = append(byNumber, parent)
	}
	for i, stored := range p.Threads {
		if !isKnown(stored.Parent) {
			return errNoParent
		}
		threads[i].Parent = byNumber[stored.Parent]
	}
	return nil
}
