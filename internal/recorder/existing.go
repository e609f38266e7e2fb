//go:build linux && (amd64 || arm64)

package recorder

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/kallsyms"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// This file makes the records for what was there before recording began.

// listProcess makes the records of a process's threads and code.
func listProcess(pid int, time uint64, take func(perfdata.Raw)) {
	var maps []byte
	for _, tid := range threadsOf(pid) {
		folder := fmt.Sprintf("/proc/%d/task/%d/", pid, tid)
		if line, err := os.ReadFile(folder + "comm"); err == nil {
			thread := perfdata.Origin{PID: int32(pid), TID: int32(tid), Time: time}
			take(perfdata.ThreadRecord(thread, strings.TrimSuffix(string(line), "\n")))
		}
		if len(maps) == 0 { // a thread that has ended shows none, and that may be the main one
			maps, _ = os.ReadFile(folder + "maps")
		}
	}
	mainThread := perfdata.Origin{PID: int32(pid), TID: int32(pid), Time: time}
	for line := range strings.Lines(string(maps)) {
		if m := codeMapping(line); m != nil {
			take(perfdata.MappingRecord(mainThread, m))
		}
	}
}

// codeMapping reads a line of a maps file. It returns nil if that is not of code.
func codeMapping(line string) *recording.Mapping {
	m := &recording.Mapping{Path: "//anon", Code: true}
	var end, major, minor uint64
	var access string
	_, err := fmt.Sscanf(line, "%x-%x %s %x %x:%x %d", &m.Start, &end, &access, &m.Offset, &major, &minor, &m.Inode)
	if err != nil || !strings.Contains(access, "x") {
		return nil
	}
	m.Size = end - m.Start
	m.Device = major<<32 | minor
	if at := strings.IndexAny(line, "/["); at >= 0 {
		m.Path = strings.TrimSuffix(line[at:], "\n")
	}
	return m
}

// listKernel returns the records of where the kernel and its modules lie, and their build ids by path.
func listKernel() (records []perfdata.Raw, buildIDs map[string][]byte) {
	add := func(m recording.Mapping) {
		const noProcess = -1
		m.Kernel = true
		if m.Start != 0 { // or else the kernel hides it
			records = append(records, perfdata.MappingRecord(perfdata.Origin{PID: noProcess}, &m))
		}
	}
	symbols, _ := os.ReadFile("/proc/kallsyms")
	first, start, end := kernelText(symbols)
	add(recording.Mapping{Start: start, Size: end - start, Offset: start, Path: kernel.Path + first})
	buildIDs = map[string][]byte{kernel.Path: host.BuildIDInNotes("/sys/kernel/notes")}
	for _, module := range host.KernelModules() {
		path := "[" + module.Name + "]"
		add(recording.Mapping{Start: module.Start, Size: module.Size, Path: path})
		buildIDs[path] = module.ID
	}
	return records, buildIDs
}

// thisMachine returns what the file says of where it was made, for a recording that starts now.
func thisMachine(kernelBuildIDs map[string][]byte) perfdata.Machine {
	var names unix.Utsname
	_ = unix.Uname(&names) // fails only for a bad pointer
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // likewise
	return perfdata.Machine{
		Start:          time.Now(),
		MonotonicStart: now.Nano() - int64(host.ClockOffset()), // samples go by the clock outside any time namespace
		Host:           unix.ByteSliceToString(names.Nodename[:]),
		Release:        unix.ByteSliceToString(names.Release[:]),
		Arch:           unix.ByteSliceToString(names.Machine[:]),
		KernelBuildIDs: kernelBuildIDs,
	}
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
