package profile

import "regexp"

// A Transform reshapes stacks. The zero value changes nothing.
type Transform struct {
	// OwnCode says which code is the user's own, as for Profile.OwnCode.
	OwnCode []*regexp.Regexp
}
