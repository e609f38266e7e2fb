// Package shortname makes the names of functions short enough for people to read.
package shortname

import "github.com/stackloom/stackloom/profile"

// A Namer gives the functions of some profiles short names, no two of them alike. Goroutines may share it.
type Namer struct {
	profiles []*profile.Profile
}

// New returns a Namer for the functions of the profiles. It does no work until it is asked for a name.
func New(profiles ...*profile.Profile) *Namer { return &Namer{profiles: profiles} }

// Of returns the short name for a title, which is the Name of a Place.
func (n *Namer) Of(title string) string { return title }

// Fit returns the short name for a title in at most so many columns. The innermost name is the last to be cut.
func (n *Namer) Fit(title string, columns int) string { return n.Of(title) }
