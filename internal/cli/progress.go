package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/text"
)

const (
	progressDelay    = 400 * time.Millisecond // work shorter than this shows nothing
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// A progressLine is a line on a terminal that is redrawn until it is erased.
type progressLine struct {
	terminal io.Writer
	width    int

	mu      sync.Mutex
	latest  stackloom.Progress
	timer   *time.Timer
	shown   bool
	stopped bool
}

// showProgress keeps one line on a terminal up to date until stop is called. Elsewhere update is nil.
func (a *app) showProgress() (update func(stackloom.Progress), stop func()) {
	width := terminalWidth(a.stderr)
	if width == 0 {
		return nil, func() {}
	}
	line := &progressLine{terminal: a.stderr, width: width}
	line.start()
	return line.update, a.cleanups.add(line.erase)
}

func (l *progressLine) start() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(progressDelay, l.draw)
}

func (l *progressLine) update(p stackloom.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest = p
}

func (l *progressLine) draw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return
	}
	line := describeProgress(l.latest)
	fmt.Fprint(l.terminal, eraseLine, line[:min(len(line), l.width-1)])
	l.shown = true
	l.timer.Reset(progressInterval)
}

func (l *progressLine) erase() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	if l.shown {
		fmt.Fprint(l.terminal, eraseLine)
	}
}

func describeProgress(p stackloom.Progress) string {
	s := p.Symbols
	reading := "reading"
	if p.Read > 0 {
		reading = fmt.Sprintf("%.0f%% read", 100*p.Read)
	}
	if s.DownloadedBytes > 0 {
		reading += fmt.Sprintf(", %.1f MB downloaded", float64(s.DownloadedBytes)/1e6)
	}
	modulesDone := s.ModulesLoaded + s.ModulesFailed
	addressesDone := text.Count(int(s.SymbolsResolved + s.SymbolsFailed))
	return fmt.Sprintf("%s, %s, %d of %d modules, %s of %s addresses", reading, text.Plural(p.Samples, "sample"),
		modulesDone, s.ModulesDiscovered, addressesDone, text.Count(int(s.SymbolsDiscovered)))
}
