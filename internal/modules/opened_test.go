package modules_test

import (
	"bytes"
	"testing"

	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// openedMapper returns a function that maps a file, always with the same inode, and returns its module.
func openedMapper(t *testing.T) func(path string, file *modules.OpenedFile) *modules.Module {
	resolver := resolve.New(t.Context(), resolve.Options{})
	table := modules.NewTable(resolver, modules.Options{UnwindOnly: true})
	t.Cleanup(table.Close)
	t.Cleanup(func() { resolver.Close() })
	machine := table.NewMachine(recording.Info{BuildID: func(string) []byte { return nil }})
	return func(path string, file *modules.OpenedFile) *modules.Module {
		const pid, start = 7, 0x1000
		m := &recording.Mapping{Start: start, Size: 0x1000, Path: path, Code: true, Inode: 11}
		machine.ApplyOpened(&recording.Record{PID: pid, TID: pid, Change: m}, m, file)
		mapped, _ := machine.Processes.Space(pid).Find(start)
		return modules.Of(unwind.Site{Module: mapped.Module})
	}
}

func TestAFileThatIsOpenedAnewIsAnotherModule(t *testing.T) {
	mapFile := openedMapper(t)
	before := &modules.OpenedFile{Image: []byte("before")}
	first := mapFile("/app", before)
	if mapFile("/app", before) != first {
		t.Error("one file is two modules")
	}
	if mapFile("/app", &modules.OpenedFile{Image: []byte("after")}) == first {
		t.Error("the file that overwrote another is the same module")
	}
}

func TestCodeInAFileThatIsNoObjectFileCountsAsGenerated(t *testing.T) {
	mapFile := openedMapper(t)
	if !mapFile("/tmp/code-cache", &modules.OpenedFile{Generated: true}).Generated() {
		t.Error("it would not be unwound by frame pointer")
	}
	if mapFile("/app", &modules.OpenedFile{}).Generated() {
		t.Error("a file that could not be opened would be unwound by frame pointer")
	}
}

func TestABinaryInAMemfdIsUnwoundByItsTables(t *testing.T) {
	file := &modules.OpenedFile{Image: testenv.Read(t, testenv.Fixture("doubtful"))}
	module := openedMapper(t)("/memfd:app (deleted)", file)
	if file.Used() {
		t.Error("it counts as used before any stack has reached it")
	}
	object, _ := module.Object()
	if module.Generated() || object == nil || !bytes.Equal(object.Bytes(), file.Image) || !file.Used() {
		t.Error("the module does not have the binary")
	}
}
