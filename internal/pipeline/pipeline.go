// Package pipeline schedules an analysis: which step runs on which goroutine, and what waits for what.
// stream.go takes the records through the steps, and finish.go waits for the names.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/stackloom/stackloom/internal/collect"
	"github.com/stackloom/stackloom/internal/frames"
	"github.com/stackloom/stackloom/internal/input"
	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/internal/sequence"
	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/symbol/model"
	"github.com/stackloom/stackloom/unwind"
)

// An Input is a file that has yet to be opened.
type Input struct {
	Name string
	Open func(context.Context) (input.Input, error)
}

// Config is the settings of one analysis.
type Config struct {
	Modules  modules.Options
	Filter   profile.Filter
	Frames   model.Filters
	NoInline bool
	NoJoin   bool
	ShowART  bool
	// Progress is called with the share of all input that is done, and the resolver's counters.
	Progress func(samples int, read float64, symbols symbol.Counters)
	Preview  func(*profile.Profile)

	joinMatch int // for measuring other values
}

// An analysis is the steps, with what they have made of the inputs so far.
type analysis struct {
	Config
	resolver  *resolve.Resolver
	modules   *modules.Table
	ledger    *sequence.Ledger
	unwinders []*collect.Unwinder
	matcher   *collect.Matcher
	frames    *frames.Table
	interner  *collect.Interner

	// draft is the profile of the recordings without its names. The ledger and the interner write to it.
	draft   *profile.Profile
	samples int // how many have been through all steps
	idle    chan *job
	// finished has the inputs that were profiles already.
	finished []*profile.Profile
	// logs has the inputs with nothing but spans and marks, whose threads are those of the others.
	logs []*profile.Profile
}

func newAnalysis(ctx context.Context, config Config) *analysis {
	resolver := resolve.New(ctx, resolve.Options(config.Modules.Symbols))
	resolver.Finder().HoldDownloads(true)
	draft := &profile.Profile{}
	a := &analysis{
		Config:   config,
		resolver: resolver,
		modules:  modules.NewTable(resolver, config.Modules),
		ledger:   sequence.NewLedger(draft, config.Filter),
		matcher:  collect.NewMatcher(config.newJoiner()),
		frames:   frames.NewTable(),
		interner: collect.NewInterner(draft),
		draft:    draft,
		idle:     newJobs(),
	}
	shared := unwind.New()
	for range workers.Count() {
		walker := stacks.NewWalker(shared.Fork())
		walker.NoJoin = config.NoJoin
		a.unwinders = append(a.unwinders, collect.NewUnwinder(walker))
	}
	return a
}

func (c *Config) newJoiner() *stacks.Joiner {
	if c.NoJoin {
		return nil
	}
	seen := unwind.NewJoiner()
	seen.Match = cmp.Or(c.joinMatch, seen.Match)
	return stacks.NewJoiner(seen)
}

func (a *analysis) close() {
	a.resolver.Close()
	a.modules.Close()
}

// Run analyses the inputs into one profile.
func Run(ctx context.Context, inputs []Input, config Config) (*profile.Profile, error) {
	a := newAnalysis(ctx, config)
	defer a.close()
	for i, in := range inputs {
		progress := func(read float64) { a.report((float64(i) + read) / float64(len(inputs))) }
		if err := a.read(ctx, in, progress); err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", in.Name, err))
		}
	}
	p, err := a.finish()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if skipped := a.ledger.Skipped; len(p.Events) == 0 && len(skipped) > 0 {
		return nil, fmt.Errorf("no event is named %q; the samples are of %q", config.Filter.Event, skipped)
	}
	return p, nil
}

// SaveNames names every sampled address of a recording that has just been made.
// keptImage returns the bytes of a file that the recorder has kept open since it was mapped, or nil.
func SaveNames(ctx context.Context, in Input, keptImage func(*recording.Mapping) []byte) ([]*savednames.Module, error) {
	a := newAnalysis(ctx, Config{Modules: modules.Options{KeptImage: keptImage}})
	defer a.close()
	if err := a.read(ctx, in, func(float64) {}); err != nil {
		return nil, err
	}
	a.frames.Ask()
	if err := a.frames.AskRuntimes(); err != nil {
		return nil, err
	}
	linkages, err := a.linkages()
	a.frames.AwaitNames()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return a.frames.Save(linkages)
}

func (a *analysis) report(read float64) {
	if a.Progress != nil {
		a.Progress(a.samples, read, a.resolver.Counters())
	}
}

func (a *analysis) read(ctx context.Context, in Input, progress func(float64)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	opened, err := in.Open(ctx)
	if err != nil {
		return err
	}
	switch opened := opened.(type) {
	case input.Records:
		s := stream{
			analysis: a, ledger: a.ledgerFor(opened.Info()), name: in.Name, reader: opened,
			stop: stop, progress: progress,
		}
		err = s.run(ctx)
		return errors.Join(err, opened.Close())
	case input.Stacks:
		a.addFinished(opened.Profile)
	}
	return nil
}

// ledgerFor returns the ledger that a recording is written to. A log gets its own, and is added at the end.
func (a *analysis) ledgerFor(info *recording.Info) *sequence.Ledger {
	if !info.OnlySpans {
		return a.ledger
	}
	log := &profile.Profile{}
	a.logs = append(a.logs, log)
	return sequence.NewLedger(log, profile.Filter{})
}

// addFinished keeps the part of a profile that the filter admits.
func (a *analysis) addFinished(p *profile.Profile) {
	for _, event := range p.Events {
		if !a.Filter.Admits(event) {
			a.ledger.Skipped = append(a.ledger.Skipped, event.Name)
		}
	}
	if !a.Filter.AdmitsAll() {
		p = p.Select(a.Filter)
	}
	a.finished = append(a.finished, p)
}
