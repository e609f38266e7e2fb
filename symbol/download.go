package symbol

import (
	"bytes"
	"errors"

	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/host"
)

// download returns a file from debuginfod, or from its cache. Unpadded is tried for an id that perf may have padded.
func (f *finder) download(ticket *debuginfod.Ticket, id []byte, kind debuginfod.Kind) (*binary, error) {
	for _, length := range []int{8, 16} {
		if len(id) > length && len(bytes.Trim(id[length:], "\x00")) == 0 {
			id = id[:length]
		}
	}
	path, err := f.server.Fetch(f.ctx, ticket, id, kind, func(path string) bool { return host.HasBuildID(path, id) })
	if err != nil {
		return nil, err
	}
	return f.open(path)
}

// awaitDebugFile completes found with the debug file that it has asked a server for, if any.
func (f *finder) awaitDebugFile(found *files) {
	if found.ticket == nil {
		return
	}
	switch debug, err := f.download(found.ticket, found.id, debuginfod.DebugInfo); {
	case err == nil && (debug.hasDWARF() || found.debug == nil):
		found.debug, found.problem = debug, nil
	case err != nil && !errors.Is(err, debuginfod.ErrNotFound):
		found.problem = &Problem{Reason: "its debug file could not be downloaded: " + err.Error(), Remedy: "check DEBUGINFOD_URLS, or " + remedyDebug}
	}
}

// HoldDownloads keeps back the download of debug files, or lets it go on. Holding
// them until the modules have been weighed makes the most important come first.
func (r *Resolver) HoldDownloads(held bool) {
	if r.finder.server != nil {
		r.finder.server.Hold(held)
	}
}

// Downloads reports whether a server is configured, so that weights matter.
func (r *Resolver) Downloads() bool { return r.finder.server != nil }

// Weigh says how much the module matters. It waits until the files on this machine have been sought.
func (m *Module) Weigh(weight uint64) {
	if <-m.located; m.files != nil && m.files.ticket != nil {
		m.files.ticket.Weigh(weight)
	}
}
