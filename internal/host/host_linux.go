package host

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/mem"
)

func readIdentity() identity {
	var names unix.Utsname
	var now unix.Timespec
	if unix.Uname(&names) != nil || unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) != nil {
		return identity{}
	}
	uptime := time.Duration(now.Nano()) - ClockOffset()
	return identity{unix.ByteSliceToString(names.Nodename[:]), unix.ByteSliceToString(names.Release[:]), time.Now().Add(-uptime), uptime}
}

// ClockOffset returns how far this process's monotonic clock is ahead of the one that recordings use.
// The two differ only in a time namespace.
var ClockOffset = sync.OnceValue(func() time.Duration {
	offsets, _ := os.ReadFile("/proc/self/timens_offsets")
	var seconds, nanoseconds int64
	_, _ = fmt.Sscanf(string(offsets), "monotonic %d %d", &seconds, &nanoseconds)
	return time.Duration(seconds)*time.Second + time.Duration(nanoseconds)
})

// getVersion is FS_IOC_GETVERSION, which reads an inode's generation.
const getVersion = unix.FS_IOC_GETFLAGS&^0xff00 | 'v'<<8

func readFileFacts(path string, recordedInode uint64) (fileFacts, bool) {
	file, _, err := mem.Open(path)
	if err != nil {
		return fileFacts{}, false
	}
	defer file.Close()
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil {
		return fileFacts{}, false
	}
	facts := fileFacts{
		device: uint64(unix.Major(stat.Dev))<<32 | uint64(unix.Minor(stat.Dev)), inode: stat.Ino,
		modified: time.Unix(stat.Mtim.Unix()), changed: time.Unix(stat.Ctim.Unix()),
	}
	var birth unix.Statx_t
	if facts.made = facts.modified; unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &birth) != nil || birth.Mask&unix.STATX_BTIME == 0 {
		facts.made = facts.changed
	} else if born := time.Unix(birth.Btime.Sec, int64(birth.Btime.Nsec)); born.After(facts.made) {
		facts.made = born
	}
	if generation, err := unix.IoctlGetUint32(int(file.Fd()), getVersion); err == nil {
		facts.generation = uint64(generation)
	}
	// On an overlay, stat may give other numbers than mappings do. Mapping the file shows what perf was told.
	if facts.inode != recordedInode {
		if region, err := mem.Map(file, 0, 1); err == nil {
			defer region.Close()
			if m, ok := findMapping("self", func(m procMapping) bool { return m.start == region.Address() }); ok {
				facts.device, facts.inode = m.device, m.inode
			}
		}
	}
	return facts, true
}

type procMapping struct {
	start, end, device, inode uint64
	name                      string
}

func findMapping(pid string, wanted func(procMapping) bool) (procMapping, bool) {
	maps, _ := os.ReadFile("/proc/" + pid + "/maps")
	for line := range strings.Lines(string(maps)) {
		var m procMapping
		var permissions, offset string
		var major, minor uint64
		_, _ = fmt.Sscanf(line, "%x-%x %s %s %x:%x %d %s", &m.start, &m.end, &permissions, &offset, &major, &minor, &m.inode, &m.name)
		if m.device = major<<32 | minor; wanted(m) {
			return m, true
		}
	}
	return procMapping{}, false
}

// WidenPipe lets a pipe hold more, which spares most switches between its two ends. Other files stay as they are.
func WidenPipe(file *os.File) {
	const largest = 1 << 20 // that needs no privilege
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, largest) })
	}
}
