package locate

import (
	"bytes"
	"errors"

	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/object"
)

// download returns a file from debuginfod, or from its cache.
func (f *Finder) download(ticket *debuginfod.Ticket, id []byte, kind debuginfod.Kind) (*File, error) {
	id = withoutPadding(id)
	path, err := f.server.Fetch(f.ctx, ticket, id, kind, func(path string) bool {
		header, _ := headerOf(path)
		return object.SameID(header.ID, id)
	})
	if err != nil {
		return nil, err
	}
	return f.Open(path)
}

func withoutPadding(id []byte) []byte {
	for _, length := range unpaddedIDSizes {
		if len(id) > length && len(bytes.Trim(id[length:], "\x00")) == 0 {
			id = id[:length]
		}
	}
	return id
}

// downloadImage leaves found as it is unless a server has the right file.
func (f *Finder) downloadImage(wanted *Binary, found *Files) {
	if f.server == nil || len(wanted.ID) == 0 {
		return
	}
	image, err := f.download(f.server.JoinUrgently(), wanted.ID, debuginfod.Executable)
	if err == nil && mismatch(wanted, image, 0) == "" {
		*found = *filesOf(image)
	}
}

// AwaitDebugFile makes the debug file final. It waits for the server if Find has asked one.
func (f *Finder) AwaitDebugFile(found *Files) {
	if found.ticket != nil {
		f.downloadDebugFile(found)
	}
	if found.Image == nil && found.Debug != nil {
		found.placeByDebugFile()
	}
}

func (f *Finder) downloadDebugFile(found *Files) {
	debug, err := f.download(found.ticket, found.ID, debuginfod.DebugInfo)
	switch {
	case errors.Is(err, debuginfod.ErrNotFound):
	case err != nil:
		found.Problem = &Problem{
			Reason: "its debug file could not be downloaded: " + err.Error(),
			Remedy: "check DEBUGINFOD_URLS, or " + RemedyDebug,
		}
	case debug.HasDWARF() || found.Debug == nil:
		found.Debug = debug
		found.Problem = nil
	}
}

// Downloads reports whether a debuginfod server is configured, so that weights matter.
func (f *Finder) Downloads() bool { return f.server != nil }

// HoldDownloads keeps back the download of debug files, or lets it go on. Holding
// them until the modules have been weighed makes the most important come first.
func (f *Finder) HoldDownloads(held bool) {
	if f.server != nil {
		f.server.Hold(held)
	}
}

// DownloadedBytes returns how much debuginfod has sent so far.
func (f *Finder) DownloadedBytes() int64 {
	if f.server == nil {
		return 0
	}
	return f.server.Received.Load()
}

// Weigh says how much the debug file matters, should it have to be downloaded.
func (f *Files) Weigh(weight uint64) {
	if f.ticket != nil {
		f.ticket.Weigh(weight)
	}
}

// Hurry has the debug file downloaded next, even while downloads are held.
func (f *Files) Hurry() {
	if f.ticket != nil {
		f.ticket.Hurry()
	}
}
