package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// Headline returns the verdict on the total as a sentence.
func (d *Diff) Headline() string {
	total := d.Total
	amounts := d.amount(total.Before) + " → " + d.amount(total.After)
	switch total.Verdict {
	case Real:
		claim := "no noise"
		if d.judge.whole.isSinglePair() && d.judge.drifts { // the noise is assumed, not measured
			claim = "beyond the usual noise"
		}
		return fmt.Sprintf("%s: %s, %s, and that is %s.", d.direction(), amounts, d.factor(), claim)
	case Unsure:
		if slices.ContainsFunc(d.Functions, (*Change).isReal) {
			return fmt.Sprintf("Some functions changed beyond the usual noise, and the total is perhaps %s: %s.",
				d.direction(), amounts)
		}
		return fmt.Sprintf("Perhaps %s: %s, but one run a side cannot tell that from a change in the machine's speed.",
			d.direction(), amounts)
	}
	amounts += " (" + signedPercent(total.Ratio) + ")"
	if slices.ContainsFunc(d.Functions, (*Change).isReal) {
		return "The total is within the noise, but some functions changed: " + amounts + "."
	}
	return "No change beyond the noise: " + amounts + "."
}

func (c *Change) isReal() bool {
	return c.Self.Verdict == Real || c.Total.Verdict == Real || c.Own != nil && c.Own.Verdict == Real
}

func (d *Diff) direction() string {
	less, more := "less", "more"
	if d.isTime {
		less, more = "faster", "slower"
	}
	size := strings.TrimLeft(signedPercent(d.Total.Ratio), "+-")
	if d.Total.Change < 0 {
		return size + " " + less
	}
	return size + " " + more
}

func (d *Diff) factor() string {
	switch ratio := d.Total.Ratio; {
	case !d.isTime:
		return ratio.digits() + "× as much"
	case ratio < 1:
		return (1 / ratio).digits() + "× as fast"
	default:
		return ratio.digits() + "× as long"
	}
}

// basis returns sentences that say what was measured, and how well the noise is known.
func (d *Diff) basis() []string {
	measured := d.Event
	if d.Unit == "samples" {
		measured = "samples of " + measured
	}
	interval := fmt.Sprintf("the change is %s to %s", signedPercent(d.Total.Low), signedPercent(d.Total.High))
	if d.Total.High == unbounded {
		interval = fmt.Sprintf("the change is %s or more", signedPercent(d.Total.Low))
	}
	const remedy = "record each side with --repeat 5, or name several files after --before and --after."
	if d.judge.whole.isSinglePair() {
		return []string{
			fmt.Sprintf("Measured: %s, in one run a side. By sampling error alone, %s.", measured, interval),
			"Runs differ by more than that. To measure how much, " + remedy,
		}
	}
	sentences := []string{fmt.Sprintf("Measured: %s per run, in %s before and %s after. By their spread, %s.",
		measured, text.Plural(d.Runs.Before, "run"), text.Count(d.Runs.After), interval)}
	if min(d.Runs.Before, d.Runs.After) < enoughRuns {
		sentences = append(sentences, "So few runs show the noise only roughly. For narrower intervals, "+remedy)
	}
	return sentences
}

// notes returns the sentences that follow the headline.
func (d *Diff) notes() []string {
	notes := d.basis()
	if d.Withheld != "" {
		notes = append(notes, "Only the totals are compared: "+d.Withheld+".")
	}
	if d.Inlining != "" {
		notes = append(notes, d.Inlining+".")
	}
	if d.options.Lines && d.Withheld == "" && len(d.Lines) == 0 {
		notes = append(notes, "No source lines are known: build with debug information, such as -g.")
	}
	return notes
}

func (d *Diff) amount(weight uint64) string {
	if weight == 0 && d.Unit == profile.Nanoseconds {
		return "0"
	}
	return table.Amount(weight, d.Unit)
}

func (d *Diff) difference(p Pair) string {
	if p.After < p.Before {
		return "-" + d.amount(p.Before-p.After)
	}
	return "+" + d.amount(p.After-p.Before)
}

// signedPercent never rounds a fall to 100%, unless nothing is left.
func signedPercent(r Ratio) string {
	percent := 100 * (float64(r) - 1)
	if math.Abs(percent) < 9.95 || percent < -99 && r > 0 {
		return fmt.Sprintf("%+.1f%%", max(percent, -99.9))
	}
	return fmt.Sprintf("%+.0f%%", percent)
}

func (r Ratio) digits() string {
	decimals := 2
	switch {
	case r == unbounded:
		return "∞"
	case r >= 100 || r == 0:
		decimals = 0
	case r >= 3:
		decimals = 1
	case r < 0.01:
		decimals = 3
	}
	return strconv.FormatFloat(float64(r), 'f', decimals, 64)
}

func (p Pair) ratioText() string {
	switch {
	case p.Verdict == Unmatched:
		return ""
	case p.Ratio == unbounded:
		return "new"
	case p.Ratio == 0:
		return "gone"
	}
	return p.Ratio.digits() + "×"
}

func (p Pair) intervalText() string {
	const negligible, vast = 0.001, 1000 // limits beyond these say nothing
	switch {
	case p.Low < negligible && p.High > vast:
		return ""
	case p.Low < negligible:
		return "under " + max(p.High, negligible).digits() + "×"
	case p.High > vast:
		return "over " + p.Low.digits() + "×"
	}
	return p.Low.digits() + "–" + p.High.digits() + "×"
}
