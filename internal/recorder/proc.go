//go:build linux && (amd64 || arm64)

package recorder

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// This file reads what /proc says of processes.

// A task is a process as it was at one moment.
type task struct {
	pid, parent int
	name        string
	started     string // tells it from a later one with the same pid
	ended       bool
}

func (t task) String() string { return fmt.Sprintf("%s (%d)", t.name, t.pid) }

func readTask(pid int) task {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(stat), "(")
	nameEnd := strings.LastIndexByte(rest, ')')
	fields := strings.Fields(rest[nameEnd+1:])
	const stateAt, parentAt, threadsAt, startedAt = 0, 1, 17, 19
	if nameEnd < 0 || len(fields) <= startedAt {
		return task{pid: pid, ended: true}
	}
	t := task{pid: pid, name: rest[:nameEnd], started: fields[startedAt]}
	t.parent, _ = strconv.Atoi(fields[parentAt])
	// The state is the main thread's, which other threads can outlive.
	threads, _ := strconv.Atoi(fields[threadsAt])
	t.ended = strings.ContainsAny(fields[stateAt], "ZX") && threads <= 1
	return t
}

func (t task) stillRuns() bool {
	now := readTask(t.pid)
	return !now.ended && now.started == t.started
}

// statusField returns a value from the status file of a process or thread, or "".
func statusField(id int, name string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// findProcesses returns the processes that have these ids, or threads with them.
func findProcesses(ids []int) (tasks []task, err error) {
	for _, id := range ids {
		pid, err := strconv.Atoi(statusField(id, "Tgid"))
		if err != nil {
			return nil, fmt.Errorf("there is no process %d", id)
		}
		t := readTask(pid)
		if t.ended {
			return nil, fmt.Errorf("process %d has ended", id)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func numberedEntries(folder string) (numbers []int) {
	entries, _ := os.ReadDir(folder) // that of a process which has ended is empty
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func threadsOf(pid int) []int { return numberedEntries(fmt.Sprintf("/proc/%d/task", pid)) }

// procFolder returns where a process's files show. Once its main thread has ended, that is under another thread's id.
func procFolder(pid int) string {
	folder := fmt.Sprintf("/proc/%d", pid)
	if exists(folder + "/root/") {
		return folder
	}
	for _, thread := range threadsOf(pid) {
		if other := fmt.Sprintf("/proc/%d", thread); exists(other + "/root/") {
			return other
		}
	}
	return folder
}

// withDescendants returns the processes and all below them, each once. The recorder is left out, as it may be one.
func withDescendants(pids []int) (family []int) {
	children := map[int][]int{}
	for _, pid := range numberedEntries("/proc") {
		parent := readTask(pid).parent
		children[parent] = append(children[parent], pid)
	}
	seen := map[int]bool{os.Getpid(): true}
	for queue := slices.Clone(pids); len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		if !seen[pid] {
			seen[pid] = true
			family = append(family, pid)
			queue = append(queue, children[pid]...)
		}
	}
	return family
}
