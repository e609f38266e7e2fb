//go:build linux && (amd64 || arm64)

package recorder

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/kallsyms"
)

// This file makes the records for what was there before recording began. Their id is 0.

func listed(kind uint32, misc uint16, pid, tid int32, time uint64, body ...any) []byte {
	return record(kind, misc, pid, tid, pack(body...), pid, tid, [3]uint64{time})
}

// listProcess makes the records of a process's threads and code.
func listProcess(pid int, time uint64, take func([]byte)) {
	var maps []byte
	for _, tid := range threadsOf(pid) {
		folder := fmt.Sprintf("/proc/%d/task/%d/", pid, tid)
		if line, err := os.ReadFile(folder + "comm"); err == nil {
			name := strings.TrimSuffix(string(line), "\n")
			take(listed(unix.PERF_RECORD_COMM, 0, int32(pid), int32(tid), time, name))
		}
		if len(maps) == 0 { // a thread that has ended shows none, and that may be the main one
			maps, _ = os.ReadFile(folder + "maps")
		}
	}
	for line := range strings.Lines(string(maps)) {
		if body := codeMapping(line); body != nil {
			take(listed(unix.PERF_RECORD_MMAP2, unix.PERF_RECORD_MISC_USER, int32(pid), int32(pid), time, body))
		}
	}
}

// codeMapping returns the body of the record for a line of a maps file, or nil if that is not of code.
func codeMapping(line string) []byte {
	var start, end, offset, inode, generation uint64
	var major, minor uint32
	var access string
	_, err := fmt.Sscanf(line, "%x-%x %s %x %x:%x %d", &start, &end, &access, &offset, &major, &minor, &inode)
	if err != nil || !strings.Contains(access, "x") {
		return nil
	}
	path := "//anon"
	if at := strings.IndexAny(line, "/["); at >= 0 {
		path = strings.TrimSuffix(line[at:], "\n")
	}
	const protection, flags uint32 = unix.PROT_READ | unix.PROT_EXEC, unix.MAP_PRIVATE
	return pack(start, end-start, offset, major, minor, inode, generation, protection, flags, path)
}

// listKernel returns the records of where the kernel and its modules lie, and those of their build ids.
func listKernel() (mappings, buildIDs []byte) {
	symbols, _ := os.ReadFile("/proc/kallsyms")
	add := func(start, size, offset uint64, path string) {
		if start != 0 {
			mapping := listed(unix.PERF_RECORD_MMAP, unix.PERF_RECORD_MISC_KERNEL, -1, 0, 0, start, size, offset, path)
			mappings = append(mappings, mapping...)
		}
	}
	identify := func(path string, id []byte) {
		var field [24]byte
		if copy(field[:20], id) > 0 {
			buildIDs = append(buildIDs, record(0, unix.PERF_RECORD_MISC_KERNEL, int32(-1), field, path)...)
		}
	}
	first, text, end := kernelText(symbols)
	add(text, end-text, text, kernel.Path+first)
	for _, m := range host.KernelModules() {
		add(m.Start, m.Size, 0, "["+m.Name+"]")
		identify("["+m.Name+"]", m.ID)
	}
	identify(kernel.Path, host.BuildIDInNotes("/sys/kernel/notes"))
	return mappings, buildIDs
}

// kernelText finds the kernel's code in its list of symbols, and names the symbol at its start.
func kernelText(symbols []byte) (first string, start, end uint64) {
	list := kallsyms.Parse(symbols)
	if _, listed := list.Landmark("_text"); listed {
		first = "_text"
	} else {
		first = "_stext" // as on arm64
	}
	start, _ = list.Landmark(first)
	end, _ = list.Landmark("_etext")
	return first, start, end
}
