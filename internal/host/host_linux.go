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
	return identity{
		name:    unix.ByteSliceToString(names.Nodename[:]),
		release: unix.ByteSliceToString(names.Release[:]),
		boot:    time.Now().Add(-uptime),
		uptime:  uptime,
	}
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
		device:   deviceNumber(unix.Major(stat.Dev), unix.Minor(stat.Dev)),
		inode:    stat.Ino,
		modified: time.Unix(stat.Mtim.Unix()),
		changed:  time.Unix(stat.Ctim.Unix()),
	}
	born, isKnown := birthTime(file)
	switch {
	case !isKnown:
		facts.made = facts.changed
	case born.After(facts.modified):
		facts.made = born
	default:
		facts.made = facts.modified
	}
	if generation, err := unix.IoctlGetUint32(int(file.Fd()), getVersion); err == nil {
		facts.generation = uint64(generation)
	}
	// On an overlay, stat may give other numbers than mappings do. Mapping the file shows what perf was told.
	if facts.inode != recordedInode {
		if m, ok := mappingOf(file); ok {
			facts.device = m.device
			facts.inode = m.inode
		}
	}
	return facts, true
}

// deviceNumber packs a device as recordings do.
func deviceNumber(major, minor uint32) uint64 { return uint64(major)<<32 | uint64(minor) }

// birthTime returns when a file was created, which not all file systems keep.
func birthTime(file *os.File) (time.Time, bool) {
	var stat unix.Statx_t
	err := unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat)
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)), err == nil && stat.Mask&unix.STATX_BTIME != 0
}

// mappingOf maps a file for a moment, and returns how the kernel lists that.
func mappingOf(file *os.File) (procMapping, bool) {
	region, err := mem.Map(file, 0, 1)
	if err != nil {
		return procMapping{}, false
	}
	defer region.Close()
	return findMapping("self", func(m procMapping) bool { return m.start == region.Address() })
}

// A procMapping is a line of /proc/PID/maps.
type procMapping struct {
	start, end, device, inode uint64
	name                      string
}

func findMapping(pid string, wanted func(procMapping) bool) (procMapping, bool) {
	maps, _ := os.ReadFile("/proc/" + pid + "/maps")
	for line := range strings.Lines(string(maps)) {
		var m procMapping
		var permissions, offset string
		var major, minor uint32
		_, _ = fmt.Sscanf(line, "%x-%x %s %s %x:%x %d %s",
			&m.start, &m.end, &permissions, &offset, &major, &minor, &m.inode, &m.name)
		m.device = deviceNumber(major, minor)
		if wanted(m) {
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
