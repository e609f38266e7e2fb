// Package snapshot unwinds one thread that was saved in the offline layout of Android's libunwindstack.
package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/unwind"
)

func readFile(path string) ([]byte, error) {
	file, _, err := mem.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// eachLine calls visit with the submatches of each line that is not blank.
func eachLine(path string, pattern *regexp.Regexp, form string, visit func(fields []string)) error {
	text, err := readFile(path)
	if err != nil {
		return err
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		fields := pattern.FindStringSubmatch(line)
		if fields == nil {
			return fmt.Errorf("%s:%d: not of the form %q", path, i+1, form)
		}
		visit(fields[1:])
	}
	return nil
}

const hexNumber = `(?:0[xX])?([0-9a-fA-F]{1,16})`

func hex(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 16, 64) // the patterns admit only what fits
	return n
}

func readRegs(folder string) (regs cpu.Regs, err error) {
	path := filepath.Join(folder, "regs.txt")
	pattern := regexp.MustCompile(`^(\w+)\s*:\s*` + hexNumber + `$`)
	values := map[string]uint64{}
	err = eachLine(path, pattern, "name: hex", func(fields []string) {
		values[strings.ToLower(fields[0])] = hex(fields[1])
	})
	if err != nil {
		return regs, err
	}
	regs.Arch = archOf(values)
	for name, value := range values {
		regs.Set(name, value) // others, such as the status register, play no part
	}
	_, hasPC := regs.Get(regs.Arch.Layout().PC)
	_, hasSP := regs.Get(regs.Arch.Layout().SP)
	if !hasPC || !hasSP {
		return regs, fmt.Errorf("%s: lacks the program counter or the stack pointer", path)
	}
	return regs, nil
}

// archOf goes by the names of the registers and, as arm and arm64 share some, by the width of their values.
func archOf(values map[string]uint64) cpu.Arch {
	arch := cpu.ARM
	for name, value := range values {
		switch {
		case name == "rip" || name == "rsp":
			return cpu.AMD64
		case name == "eip" || name == "esp":
			return cpu.X86
		case name[0] == 'x' || value >= 1<<32:
			arch = cpu.ARM64
		}
	}
	return arch
}

// A mapping is a line of maps.txt.
type mapping struct {
	start, end, offset uint64
	code               bool
	name               string
}

func readMaps(folder string) (maps []mapping, err error) {
	const form = "start-end perms offset device inode name"
	const addresses = hexNumber + `-` + hexNumber
	pattern := regexp.MustCompile(`^` + addresses + `\s+(\S{4})\s+` + hexNumber + `\s+\S+\s+\d+\s*(.*)$`)
	err = eachLine(filepath.Join(folder, "maps.txt"), pattern, form, func(fields []string) {
		maps = append(maps, mapping{
			start:  hex(fields[0]),
			end:    hex(fields[1]),
			code:   strings.ContainsAny(fields[2], "xX"),
			offset: hex(fields[3]),
			name:   fields[4],
		})
	})
	return maps, err
}

// readMemory reads the pieces of memory: each is its address, in eight bytes, and then its contents.
func readMemory(folder string) (regions []unwind.Region, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if filepath.Ext(path) != ".data" {
			continue
		}
		data, readErr := readFile(path)
		if len(data) < 8 {
			return nil, errors.Join(readErr, fmt.Errorf("%s: does not start with an address", path))
		}
		regions = append(regions, unwind.Region{Start: binary.LittleEndian.Uint64(data), Data: data[8:]})
	}
	return regions, err
}
