package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
	"github.com/stackloom/stackloom/symbol/model"
)

const defaultInput = "perf.data"

// A wallUse is what a command does with the wall clock: the time on and off the CPU,
// which is known only where a recording shows when threads slept.
type wallUse uint8

const (
	wallUnused    wallUse = iota
	wallAdded             // it joins the other events, if it is known
	wallPreferred         // it replaces the other events, if it is known and --event names none
	wallRequired          // it replaces the other events, and the command fails without it
)

// An analysis is the flags and the steps that all commands on recordings share.
type analysis struct {
	app     *app
	options stackloom.Options
	flags   *pflag.FlagSet

	// Flags as they were typed.
	inputs         []string
	output         string
	timeSpan       string
	weight         string
	filters        filterFlags
	transformFlags []patternFlag

	sourceMaps sourceMaps

	// What the flags and the command ask for.
	measure          profile.Measure
	functionFilters  model.Filters
	transform        profile.Transform
	wall             wallUse
	onProgress       func(stackloom.Progress) // in place of the line on the terminal
	isOneOfSeveral   bool                     // each profile is compared with others
	viewerTransforms bool                     // so the profile is left untransformed
	resultHasSummary bool                     // so the summary of the quality is not repeated on standard error
}

func (a *app) newAnalysis(command *cobra.Command) *analysis {
	s := &analysis{app: a, flags: command.Flags()}
	options := &s.options
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&s.inputs, "input", "i", nil,
		"recording `FILE`, as in perf; - is standard input (default perf.data)")
	flags.StringVarP(&s.output, "output", "o", "", "write the result to `FILE`")
	addSymbolsFlag(flags, &options.Symbols)
	flags.StringVar(&options.Sysroot, "sysroot", "", "`DIR` is a copy of the recorded machine's file system")
	flags.StringVar(&options.Kallsyms, "kallsyms", "", "`FILE` is a copy of the recorded kernel's /proc/kallsyms")
	flags.StringVar(&options.Filter.Event, "event", "", "only samples of the event `NAME`")
	flags.Int32SliceVar(&options.Filter.PIDs, "pid", nil, "only these processes (`ID,...`)")
	flags.Int32SliceVar(&options.Filter.TIDs, "tid", nil, "only these threads (`ID,...`)")
	flags.StringArrayVar(&options.Filter.Comms, "comm", nil, "only threads with these names (`NAME,...`)")
	flags.StringVar(&s.timeSpan, "time", "", "only `FROM,TO`, in seconds as script prints them; either may be left out")
	flags.BoolVar(&options.NoInline, "no-inline", false, "leave out inlined functions")
	flags.BoolVar(&options.NoJoin, "no-join", false, "do not complete cut stacks from other samples")
	flags.BoolVar(&options.ShowART, "show-art-frames", false,
		"keep the frames of Android's interpreter between Java methods")
	flags.StringVar(&s.weight, "weight", "period",
		"`period|samples|wall`: weigh samples by their period, as 1, or by time on and off the CPU")
	s.transformFlags = addTransformFlags(flags, &s.transform)
	s.filters = addFilterFlags(flags)
	// The help would say "(default [])".
	flags.Lookup("pid").DefValue = ""
	flags.Lookup("tid").DefValue = ""
	return s
}

// checkFlags also completes the options from the flags.
func (s *analysis) checkFlags() (err error) {
	switch strings.ToLower(s.weight) {
	case "period":
	case "samples":
		s.measure.Count = true
	case "wall":
		s.wall = wallRequired
	default:
		return usagef("--weight is period, samples or wall, not %q", s.weight)
	}
	filter := &s.options.Filter
	for _, list := range filter.Comms { // the whole list stays too, since a name may itself hold a comma
		filter.Comms = append(filter.Comms, strings.Split(list, ",")...)
	}
	if err := s.compilePatterns(); err != nil {
		return err
	}
	if s.timeSpan != "" {
		if filter.From, filter.To, err = parseTimeSpan(s.timeSpan); err != nil {
			return err
		}
	}
	return checkSearchPaths(s.options.Symbols, s.options.Sysroot, s.options.Kallsyms)
}

// openOutput protects the files that flags name as well as the recordings.
func (s *analysis) openOutput(recordings []string) (*output, error) {
	inputs := slices.Concat(recordings, s.options.Symbols, []string{s.options.Kallsyms})
	return s.app.openOutput(s.output, inputs)
}

func parseTimeSpan(span string) (from, to int64, err error) {
	first, second, hasComma := strings.Cut(span, ",")
	from, fromOK := parseSeconds(first)
	to, toOK := parseSeconds(second)
	endsBeforeStart := strings.TrimSpace(second) != "" && to <= from
	if !hasComma || !fromOK || !toOK || endsBeforeStart {
		return 0, 0, usagef("--time wants FROM,TO in seconds, such as 106.4,107.25, not %q", span)
	}
	return from, to, nil
}

// parseSeconds works on the digits, because seconds since 1970 do not fit a float with their nanoseconds.
func parseSeconds(seconds string) (nanoseconds int64, ok bool) {
	const fractionDigits = 9
	whole, fraction, _ := strings.Cut(strings.TrimSpace(seconds), ".")
	if len(fraction) > fractionDigits {
		return 0, false
	}
	padding := strings.Repeat("0", fractionDigits-len(fraction))
	n, err := strconv.ParseUint(whole+fraction+padding, 10, 63)
	return int64(n), err == nil
}

func (s *analysis) source(paths []string) (stackloom.Source, error) {
	var sources []stackloom.Source
	for i, path := range paths {
		switch {
		case path != "-":
			sources = append(sources, stackloom.File(path))
		case slices.Index(paths, "-") != i:
			return stackloom.Source{}, usagef("standard input can be read only once")
		case isTerminal(s.app.stdin):
			err := usagef("standard input is a terminal: pipe a recording in, as with perf record -o -")
			return stackloom.Source{}, err
		default:
			sources = append(sources, stackloom.Stream("standard input", s.app.stdin))
		}
	}
	return stackloom.Merge(sources...), nil
}

// recordings returns the paths that the command line names, or else the default.
func (s *analysis) recordings(args []string) ([]string, error) {
	if paths := slices.Concat(s.inputs, args); len(paths) > 0 {
		return paths, nil
	}
	if _, err := os.Stat(defaultInput); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("perf.data: no such file here; name a recording, or make one with stackloom record")
	}
	return []string{defaultInput}, nil
}

func (s *analysis) analyse(ctx context.Context, paths []string) (*profile.Profile, error) {
	source, err := s.source(paths)
	if err != nil {
		return nil, err
	}
	options := s.options
	updateProgress, stopProgress := s.app.showProgress()
	options.Progress = updateProgress
	if s.onProgress != nil {
		options.Progress = s.onProgress
	}
	p, err := stackloom.Analyze(ctx, source, options)
	stopProgress()
	if err != nil {
		return nil, err
	}
	title := strings.Join(paths, ", ")
	p, err = s.reshape(p, func(message string) { s.app.warn(title + ": " + message) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title, err)
	}
	return p, nil
}

// applyWallClock adds the wall clock to the events, or makes it the only one.
func (s *analysis) applyWallClock(p *profile.Profile) (*profile.Profile, error) {
	if s.wall == wallUnused {
		return p, nil
	}
	withWall, wall, err := p.WithWallClock()
	if errors.Is(err, profile.ErrNoSleeps) {
		if s.wall != wallRequired || len(p.Samples) == 0 { // that there are none is explained next
			return p, nil
		}
		return nil, errors.New(withRemedy(err.Error(), remedy.Of(p).NoSleeps()))
	}
	if err != nil {
		return nil, err
	}
	if s.wall == wallRequired || s.wall == wallPreferred && s.options.Filter.Event == "" {
		return withWall.OnlyEvent(wall), nil
	}
	return withWall, nil
}

func (s *analysis) explainEmptiness(p *profile.Profile) string {
	filter := &s.options.Filter
	if len(filter.PIDs) > 0 || len(filter.TIDs) > 0 || len(filter.Comms) > 0 || s.timeSpan != "" {
		return "no sample passes --pid, --tid, --comm and --time: " +
			"stackloom script shows the threads and times that there are"
	}
	return withRemedy("nothing was sampled", remedy.Of(p).NoSamples())
}

func withRemedy(cause, advice string) string {
	return quality.Finding{Cause: cause, Remedy: advice}.String()
}

// run checks the flags, analyses the recordings that the command line names, and writes the result.
func (s *analysis) run(ctx context.Context, args []string, write func(io.Writer, *profile.Profile) error) error {
	if err := s.checkFlags(); err != nil {
		return err
	}
	paths, err := s.recordings(args)
	if err != nil {
		return err
	}
	out, err := s.openOutput(paths)
	if err != nil {
		return err
	}
	defer out.discard()
	p, err := s.analyse(ctx, paths)
	if err != nil {
		return err
	}
	printProblems := s.findProblems(p)
	if err := out.write(func(w io.Writer) error { return write(w, p) }); err != nil {
		return err
	}
	printProblems()
	return nil
}

// findProblems judges a profile while the result is written. The returned function prints what the result omits.
func (s *analysis) findProblems(p *profile.Profile) (printProblems func()) {
	if s.resultHasSummary {
		return func() {
			for _, warning := range p.Warnings {
				s.app.warn(warning)
			}
		}
	}
	judged := make(chan quality.Report, 1)
	go func() { judged <- quality.By(p, s.measure) }()
	return func() {
		q := <-judged
		if len(q.Findings) > 0 || q.Samples == 0 {
			fmt.Fprint(s.app.stderr, report.Summary(q))
		}
	}
}

func (a *app) warn(message string) {
	fmt.Fprintln(a.stderr, "stackloom: warning:", text.Printable(message))
}
