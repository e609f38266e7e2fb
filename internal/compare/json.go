package compare

import (
	"encoding/json"
	"io"
	"math"
	"strconv"
)

// A Ratio is a cost after, divided by that before. In JSON, an infinite one is null.
type Ratio float64

var unbounded = Ratio(math.Inf(1))

// MarshalJSON writes five digits, which is more than any profile can vouch for.
func (r Ratio) MarshalJSON() ([]byte, error) {
	if r == unbounded {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(r), 'g', 5, 64), nil
}

// JSON writes every function, with its full name.
func (d *Diff) JSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(d)
}
