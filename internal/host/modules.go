package host

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A KernelModule is one that the running kernel has loaded.
type KernelModule struct {
	Name        string
	Start, Size uint64 // Start is 0 if addresses are hidden
	ID          []byte
}

// KernelModules lists them. A kernel may have none.
func KernelModules() (modules []KernelModule) {
	list, _ := os.ReadFile("/proc/modules")
	for line := range strings.Lines(string(list)) {
		if fields := strings.Fields(line); len(fields) >= 6 { // name, size, users, dependants, state, address
			size, _ := strconv.ParseUint(fields[1], 0, 64)
			start, _ := strconv.ParseUint(fields[5], 0, 64)
			modules = append(modules, KernelModule{fields[0], start, size, ModuleID(fields[0])})
		}
	}
	return modules
}

// ModuleID returns the build id of a module of the running kernel, or nil.
func ModuleID(name string) []byte {
	return BuildIDInNotes(filepath.Join("/sys/module", name, "notes/.note.gnu.build-id"))
}
