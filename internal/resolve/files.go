package resolve

import (
	"sync"

	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/object"
)

// futureFiles hands out a module's files as soon as they are found, which is long before its names are read.
type futureFiles struct {
	files *locate.Files // nil if the search was given up

	imageOnce, debugOnce   sync.Once
	imageFinal, debugFinal chan struct{} // the debug file may take a download longer
}

func newFutureFiles() *futureFiles {
	return &futureFiles{imageFinal: make(chan struct{}), debugFinal: make(chan struct{})}
}

func (f *futureFiles) publishImage(found *locate.Files) {
	f.imageOnce.Do(func() {
		f.files = found
		close(f.imageFinal)
	})
}

func (f *futureFiles) publishDebugFile() { f.debugOnce.Do(func() { close(f.debugFinal) }) }

// giveUp wakes all who wait. It keeps what has been published.
func (f *futureFiles) giveUp() {
	f.publishImage(nil)
	f.publishDebugFile()
}

// await returns the files, or nil, once the image is final.
func (f *futureFiles) await() *locate.Files {
	<-f.imageFinal
	return f.files
}

func (m *Module) findFiles(wanted *locate.Binary) *locate.Files {
	finder := m.resolver.finder
	found := finder.Find(wanted)
	m.files.publishImage(found)
	finder.AwaitDebugFile(found)
	m.files.publishDebugFile()
	return found
}

// Object implements object.Provider. It waits only until the files are found. They last until the resolver finishes.
func (m *Module) Object() (file object.File, at uint64) {
	found := m.files.await()
	if found == nil || found.Image == nil {
		return nil, 0
	}
	return found.Image.File, found.At
}

// DebugObject implements object.Provider.
func (m *Module) DebugObject() object.File {
	found := m.files.await()
	if found == nil {
		return nil
	}
	found.Hurry()
	<-m.files.debugFinal
	if m.resolver.ctx.Err() != nil || found.Debug == nil || found.Debug == found.Image {
		return nil
	}
	return found.Debug.File
}

// Weigh says how much the module matters, so that the most important debug files are downloaded first.
// It waits until the files on this machine have been sought.
func (m *Module) Weigh(weight uint64) {
	if found := m.files.await(); found != nil {
		found.Weigh(weight)
	}
}

// Image is Object for those who want the bytes.
func (m *Module) Image() (data []byte, at uint64) {
	file, at := m.Object()
	if file == nil {
		return nil, 0
	}
	return file.Bytes(), at
}

// DebugFiles is DebugObject for those who want the bytes.
func (m *Module) DebugFiles() [][]byte {
	if file := m.DebugObject(); file != nil {
		return [][]byte{file.Bytes()}
	}
	return nil
}
