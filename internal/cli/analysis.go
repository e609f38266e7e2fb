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

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
	"github.com/stackloom/stackloom/symbol/model"
)

const defaultInput = "perf.data"

// An analysis is the flags that all commands on recordings share.
type analysis struct {
	*app
	stackloom.Options
	inputs       []string
	output       string
	timeSpan     string
	weight       string
	frameFilters func() (model.Filters, error)
	countSamples bool
	// The wall clock may be asked for, or used or added where the recording shows sleeps.
	wantsWall, prefersWall, addsWall bool
	observe                          func(stackloom.Progress)
	summaryInReply                   bool // the command's own output has the quality summary
}

func (a *app) newAnalysis(command *cobra.Command) *analysis {
	s := &analysis{app: a}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&s.inputs, "input", "i", nil, "recording `FILE`, as in perf; - is standard input (default perf.data)")
	flags.StringVarP(&s.output, "output", "o", "", "write the result to `FILE`")
	addSymbolsFlag(flags, &s.Symbols)
	flags.StringVar(&s.Sysroot, "sysroot", "", "`DIR` is a copy of the recorded machine's file system")
	flags.StringVar(&s.Kallsyms, "kallsyms", "", "`FILE` is a copy of the recorded kernel's /proc/kallsyms")
	flags.StringVar(&s.Filter.Event, "event", "", "only samples of the event `NAME`")
	flags.Int32SliceVar(&s.Filter.PIDs, "pid", nil, "only these processes (`ID,...`)")
	flags.Int32SliceVar(&s.Filter.TIDs, "tid", nil, "only these threads (`ID,...`)")
	flags.StringArrayVar(&s.Filter.Comms, "comm", nil, "only threads with these names (`NAME,...`)")
	flags.StringVar(&s.timeSpan, "time", "", "only `FROM,TO`, in seconds as script prints them; either may be left out")
	flags.BoolVar(&s.NoInline, "no-inline", false, "leave out inlined functions")
	flags.BoolVar(&s.NoJoin, "no-join", false, "do not complete cut stacks from other samples")
	flags.BoolVar(&s.ShowART, "show-art-frames", false, "keep the frames of Android's interpreter between Java methods")
	flags.StringVar(&s.weight, "weight", "period", "`period|samples|wall`: weigh samples by their period, as 1, or by time on and off the CPU")
	s.frameFilters = addFilterFlags(flags)
	flags.Lookup("pid").DefValue, flags.Lookup("tid").DefValue = "", ""
	return s
}

func (s *analysis) checkFlags() (err error) {
	switch strings.ToLower(s.weight) {
	case "period":
	case "samples":
		s.countSamples = true
	case "wall":
		s.wantsWall = true
	default:
		return usagef("--weight is period, samples or wall, not %q", s.weight)
	}
	for _, list := range s.Filter.Comms { // a name may itself hold a comma
		s.Filter.Comms = append(s.Filter.Comms, strings.Split(list, ",")...)
	}
	if s.Frames, err = s.frameFilters(); err != nil {
		return err
	}
	if s.timeSpan != "" {
		if s.Filter.From, s.Filter.To, err = parseTimeSpan(s.timeSpan); err != nil {
			return err
		}
	}
	return checkPlaces(s.Symbols, s.Sysroot, s.Kallsyms)
}

// openOutput protects the files that flags name as well as the recordings.
func (s *analysis) openOutput(recordings []string) (*output, error) {
	return s.app.openOutput(s.output, slices.Concat(recordings, s.Symbols, []string{s.Kallsyms}))
}

func parseTimeSpan(span string) (from, to int64, err error) {
	// Seconds since 1970 do not fit a float with their nanoseconds.
	parse := func(seconds string) (int64, bool) {
		whole, fraction, _ := strings.Cut(strings.TrimSpace(seconds), ".")
		n, err := strconv.ParseUint(whole+(fraction + "000000000")[:9], 10, 63)
		return int64(n), err == nil && len(fraction) <= 9
	}
	first, second, hasComma := strings.Cut(span, ",")
	from, fromOK := parse(first)
	to, toOK := parse(second)
	if !hasComma || !fromOK || !toOK || strings.TrimSpace(second) != "" && to <= from {
		return 0, 0, usagef("--time wants FROM,TO in seconds, such as 106.4,107.25, not %q", span)
	}
	return from, to, nil
}

func (s *analysis) source(paths []string) (stackloom.Source, error) {
	var sources []stackloom.Source
	for i, path := range paths {
		switch {
		case path != "-":
			sources = append(sources, stackloom.File(path))
		case slices.Index(paths, "-") != i:
			return stackloom.Source{}, usagef("standard input can be read only once")
		case terminalWidth(s.stdin) > 0:
			return stackloom.Source{}, usagef("standard input is a terminal: pipe a recording in, as with perf record -o -")
		default:
			sources = append(sources, stackloom.Stream("standard input", s.stdin))
		}
	}
	return stackloom.Merge(sources...), nil
}

// paths checks the flags, and returns the recordings that the command line names.
func (s *analysis) paths(args []string) ([]string, error) {
	if err := s.checkFlags(); err != nil {
		return nil, err
	}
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
	show, stopProgress := s.showProgress()
	if s.Progress = show; s.observe != nil {
		s.Progress = s.observe
	}
	p, err := stackloom.Analyze(ctx, source, s.Options)
	if stopProgress(); err != nil {
		return nil, err
	}
	if err := s.chooseWeight(p); err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	if len(p.Samples) == 0 && len(p.Sleeps) == 0 {
		s.warn(strings.Join(paths, ", ") + ": " + s.explainEmptiness(p))
	}
	return p, nil
}

// chooseWeight adds the wall clock to the events, or makes it the only one, as the flags ask.
func (s *analysis) chooseWeight(p *profile.Profile) error {
	if !s.wantsWall && !s.prefersWall && !s.addsWall {
		return nil
	}
	wall, err := p.WallClock()
	if errors.Is(err, profile.ErrNoSleeps) {
		if !s.wantsWall || len(p.Samples) == 0 { // that there are none is explained next
			return nil
		}
		return errors.New(withRemedy(err.Error(), remedy.Of(p).NoSleeps()))
	}
	if err != nil {
		return err
	}
	if s.wantsWall || s.prefersWall && s.Filter.Event == "" {
		p.KeepEvent(wall)
	}
	return nil
}

func (s *analysis) explainEmptiness(p *profile.Profile) string {
	if f := &s.Filter; len(f.PIDs)+len(f.TIDs)+len(f.Comms) > 0 || s.timeSpan != "" {
		return "no sample passes --pid, --tid, --comm and --time: stackloom script shows the threads and times that there are"
	}
	return withRemedy("nothing was sampled", remedy.Of(p).NoSamples())
}

func withRemedy(cause, advice string) string {
	return quality.Finding{Cause: cause, Remedy: advice}.String()
}

// run analyses the recordings that the command line names, and writes the result.
func (s *analysis) run(ctx context.Context, args []string, write func(io.Writer, *profile.Profile) error) error {
	paths, err := s.paths(args)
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
	findings := make(chan quality.Report, 1)
	if !s.summaryInReply {
		go func() { findings <- quality.By(p, profile.Measure{Count: s.countSamples}) }()
	}
	if err := out.write(func(w io.Writer) error { return write(w, p) }); err != nil {
		return err
	}
	if s.summaryInReply {
		for _, warning := range p.Warnings {
			s.warn(warning)
		}
	} else if q := <-findings; len(q.Findings) > 0 || q.Samples == 0 {
		fmt.Fprint(s.stderr, report.Summary(q))
	}
	return nil
}

func (a *app) warn(message string) {
	fmt.Fprintln(a.stderr, "stackloom: warning:", text.Printable(message))
}
