package quality

import (
	"slices"

	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// damage lists what is wrong with the recordings themselves.
func damage(p *profile.Profile) (findings []Finding) {
	for _, warning := range p.Warnings {
		findings = append(findings, Finding{Cause: warning})
	}
	for _, input := range inputsByRecorder(p) {
		setting := remedy.Setting{Recorder: input.Recorder}
		if input.Lost > 0 {
			cause := "the recorder lost " + text.Plural(input.Lost, "record")
			findings = append(findings, Finding{Cause: cause, Remedy: setting.Lost()})
		}
		if input.Throttled > 0 {
			cause := "the kernel throttled sampling " + text.Plural(input.Throttled, "time")
			findings = append(findings, Finding{Cause: cause, Remedy: setting.Throttled()})
		}
	}
	return findings
}

// inputsByRecorder adds up the inputs of each recorder. Losses that no input owns go to an unknown recorder.
func inputsByRecorder(p *profile.Profile) (sums []profile.Input) {
	rest := profile.Input{Lost: p.Lost, Throttled: p.Throttled}
	for _, input := range p.Inputs {
		at := slices.IndexFunc(sums, func(sum profile.Input) bool { return sum.Recorder == input.Recorder })
		if at < 0 {
			at = len(sums)
			sums = append(sums, profile.Input{Recorder: input.Recorder})
		}
		sums[at].Lost += input.Lost
		sums[at].Throttled += input.Throttled
		rest.Lost -= min(rest.Lost, input.Lost)
		rest.Throttled -= min(rest.Throttled, input.Throttled)
	}
	return append(sums, rest)
}
