package cli

import (
	"fmt"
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

// showProgress keeps one line on a terminal up to date until stop is called. Elsewhere update is nil.
func (a *app) showProgress() (update func(stackloom.Progress), stop func()) {
	width := terminalWidth(a.stderr)
	if width == 0 {
		return nil, func() {}
	}
	var mu sync.Mutex
	var latest stackloom.Progress
	var timer *time.Timer
	shown, stopped := false, false
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(progressDelay, func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			line := describeProgress(latest)
			fmt.Fprint(a.stderr, eraseLine, line[:min(len(line), width-1)])
			shown = true
			timer.Reset(progressInterval)
		}
	})
	update = func(p stackloom.Progress) {
		mu.Lock()
		defer mu.Unlock()
		latest = p
	}
	return update, a.litter.add(func() {
		mu.Lock()
		defer mu.Unlock()
		if stopped = true; shown {
			fmt.Fprint(a.stderr, eraseLine)
		}
	})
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
	return fmt.Sprintf("%s, %s, %d of %d modules, %s of %s addresses", reading, text.Plural(p.Samples, "sample"),
		s.ModulesLoaded+s.ModulesFailed, s.ModulesDiscovered, text.Count(int(s.SymbolsResolved+s.SymbolsFailed)), text.Count(int(s.SymbolsDiscovered)))
}
