//go:build linux && (amd64 || arm64)

package recorder

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/kallsyms"
)

// This file makes the records for what was there before recording began. Their time and id are 0.

func listed(kind uint32, misc uint16, pid, tid int32, body ...any) []byte {
	return record(kind, misc, pid, tid, pack(body...), pid, tid, [3]uint64{})
}

func threadsOf(pid int) (tids []int, err error) {
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil {
		return nil, fmt.Errorf("there is no process %d", pid)
	}
	for _, entry := range entries {
		tid, _ := strconv.Atoi(entry.Name())
		tids = append(tids, tid)
	}
	return tids, nil
}

func listProcess(pid int, threads []int, take func([]byte)) {
	for _, tid := range threads {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/comm", pid, tid))
		take(listed(unix.PERF_RECORD_COMM, 0, int32(pid), int32(tid), strings.TrimSuffix(string(name), "\n")))
	}
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	for line := range strings.Lines(string(maps)) {
		var start, end, offset, inode uint64
		var major, minor uint32
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x %x:%x %d", &start, &end, &access, &offset, &major, &minor, &inode); err == nil && strings.Contains(access, "x") {
			path := "//anon"
			if at := strings.IndexAny(line, "/["); at >= 0 {
				path = strings.TrimSuffix(line[at:], "\n")
			}
			take(listed(unix.PERF_RECORD_MMAP2, unix.PERF_RECORD_MISC_USER, int32(pid), int32(pid),
				start, end-start, offset, major, minor, inode, uint64(0), uint32(unix.PROT_READ|unix.PROT_EXEC), uint32(unix.MAP_PRIVATE), path))
		}
	}
}

// listKernel also returns the records of the kernel's build id and its modules'.
func listKernel(take func([]byte)) (buildIDs []byte) {
	symbols, _ := os.ReadFile("/proc/kallsyms")
	add := func(start, size, offset uint64, path string) {
		if start != 0 {
			take(listed(unix.PERF_RECORD_MMAP, unix.PERF_RECORD_MISC_KERNEL, -1, 0, start, size, offset, path))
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
	return buildIDs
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
