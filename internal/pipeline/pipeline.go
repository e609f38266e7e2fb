// Package pipeline connects the stages of an analysis.
//
//	sequencer ──▶ workers ──▶ collector ──▶ resolver
//	(1 goroutine)  (all cores)  (1 goroutine)  (background)
//
// The sequencer reads records in time order, follows the processes, and gives each
// sample the address space of its moment. Workers unwind batches in any order. The
// collector takes the batches back in order, which makes every id, and so every
// output, the same on each run, and asks for the names of new frames as it goes.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/symbol/model"
	"github.com/stackloom/stackloom/unwind"
)

// An Input is a recording that has yet to be opened.
type Input struct {
	Name string
	Open func(context.Context) (recording.Reader, error)
}

// Config is the settings of one analysis.
type Config struct {
	Symbols                   symbol.Options
	Kallsyms                  string
	Filter                    profile.Filter
	Frames                    model.Filters
	NoInline, NoJoin, ShowART bool
	// Progress is called with the share of all input that is done, and the resolver's counters.
	Progress func(samples int, read float64, symbols symbol.Counters)
	Preview  func(*profile.Profile)

	joinMatch int // for measuring other values
}

// A job is a batch on its way through the stages. Jobs are reused.
type job struct {
	batch recording.Batch
	info  struct {
		pointerAuthMask uint64
		android         bool
	}
	samples []pending

	// Filled by the worker.
	sites  []unwind.Site // all that the workers know
	frames []unwind.Node // of all samples, each innermost first; their codes are sites until the collector has been
	err    error
	done   chan struct{}
}

// A pending is a sample with all that is needed to unwind it.
type pending struct {
	profile.Sample
	record   *recording.Record
	view     *process.View
	deferred bool
	// Filled by the worker.
	inUser      bool
	unwound     int32 // how many of its frames come before those that were unwound here
	end         int32 // of its frames in the job
	callersHash uint64
	cookie      uint64
}

type pipeline struct {
	Config
	profile    *profile.Profile
	resolver   *symbol.Resolver
	modules    *moduleTable
	workers    []*worker
	collector  collector
	free       chan *job
	ready      []*profile.Profile
	sleeps     []sleep
	sequenced  int      // samples so far
	skipped    []string // events that the filter left out
	eventRanks []int    // by event of the profile
}

func newPipeline(ctx context.Context, config Config) *pipeline {
	p := &pipeline{Config: config, profile: &profile.Profile{}, resolver: symbol.NewResolver(ctx, config.Symbols)}
	p.modules = newModuleTable(p.resolver, &config)
	p.resolver.HoldDownloads(true)
	p.collector = collector{profile: p.profile}
	if !config.NoJoin {
		p.collector.joiner = unwind.NewJoiner()
		p.collector.joiner.Match = cmp.Or(config.joinMatch, p.collector.joiner.Match)
	}
	unwinder := unwind.New()
	for range workers.Count() {
		p.workers = append(p.workers, &worker{unwinder: unwinder.Fork(), noJoin: config.NoJoin})
	}
	p.free = make(chan *job, 2*len(p.workers)+2)
	for range cap(p.free) {
		p.free <- &job{done: make(chan struct{}, 1)}
	}
	return p
}

func (p *pipeline) close() {
	p.resolver.Close()
	p.modules.close()
}

// Run analyses the inputs into one profile.
func Run(ctx context.Context, inputs []Input, config Config) (*profile.Profile, error) {
	p := newPipeline(ctx, config)
	defer p.close()
	for i, input := range inputs {
		progress := func(read float64) { p.report((float64(i) + read) / float64(len(inputs))) }
		if err := p.read(ctx, input, progress); err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", input.Name, err))
		}
	}
	if err := cmp.Or(p.finish(), ctx.Err()); err != nil {
		return nil, err
	}
	if len(p.profile.Events) == 0 && len(p.skipped) > 0 {
		return nil, fmt.Errorf("no event is named %q; the samples are of %q", config.Filter.Event, p.skipped)
	}
	return p.profile, nil
}

func (p *pipeline) report(read float64) {
	if p.Progress != nil {
		p.Progress(len(p.profile.Samples), read, p.resolver.Counters())
	}
}

func (p *pipeline) read(ctx context.Context, input Input, progress func(float64)) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	reader, err := input.Open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()

	if ready, ok := reader.(readyReader); ok {
		p.addReady(ready.Profile())
		return nil
	}

	// Neither channel can fill up, as each has room for all jobs.
	unwinding, inOrder := make(chan *job, cap(p.free)), make(chan *job, cap(p.free))
	sequencing := workers.Go(func() error {
		defer close(inOrder)
		defer close(unwinding)
		return newSequencer(p, reader).run(ctx, func(j *job) { unwinding <- j; inOrder <- j })
	})
	for _, w := range p.workers {
		go w.run(unwinding)
	}
	for j := range inOrder {
		<-j.done
		if err = cmp.Or(err, j.err); err == nil {
			p.collector.collect(j)
			progress(j.batch.Progress)
		} else {
			stop()
		}
		if j.batch.Release != nil {
			j.batch.Release()
		}
		p.free <- j
	}
	if err := cmp.Or(err, sequencing.Wait()); err != nil {
		return err
	}
	p.profile.Inputs[len(p.profile.Inputs)-1].CutShort = reader.Info().CutShort
	for _, warning := range reader.Info().Warnings {
		p.profile.Warnings = append(p.profile.Warnings, input.Name+": "+warning)
	}
	return nil
}
