//go:build linux && (amd64 || arm64)

package recorder

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A program is a file with code, which stays mapped so that it can be saved if it vanishes.
type program struct {
	unwind.ELF
	path      string
	id        []byte
	module    *unwind.Module
	region    *mem.Region
	generated bool
	used      bool
}

func (p *program) Image() ([]byte, uint64) {
	p.used = true
	return p.ELF, 0
}

func (p *program) Generated() bool { return p.generated }

type programKey struct {
	path          string
	device, inode uint64
}

type programs map[programKey]*program

func (ps programs) of(pid int32, m *recording.Mapping) *program {
	key := programKey{m.Path, m.Device, m.Inode}
	if m.IsVDSO() {
		key.inode = uint64(m.WordSize())
	}
	if known := ps[key]; known != nil && (known.ELF != nil || known.generated) {
		return known
	}
	p := &program{path: m.Path}
	if m.IsVDSO() {
		p.ELF = host.VDSO(m.WordSize())
	} else if p.region = openMapped(pid, m); p.region != nil {
		p.ELF = p.region.Data
	}
	if file, err := elf.Parse(p.ELF); err == nil {
		p.id = file.BuildID()
	} else if p.generated = m.Inode == 0 || p.ELF != nil || strings.HasPrefix(m.Path, "/memfd:"); p.generated {
		p.ELF = nil
	}
	p.module, ps[key] = unwind.NewModule(p), p
	return p
}

// openMapped goes through the process's own root. Only the very file will do.
func openMapped(pid int32, m *recording.Mapping) *mem.Region {
	for _, path := range []string{fmt.Sprintf("/proc/%d/root%s", pid, m.Path), fmt.Sprintf("/proc/%d/map_files/%x-%x", pid, m.Start, m.Start+m.Size), fmt.Sprintf("/proc/%d/exe", pid), m.Path} {
		if info, err := os.Stat(path); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino == m.Inode {
				if region, err := mem.MapPath(path); err == nil {
					return region
				}
			}
		}
	}
	return nil
}

// keep saves a file in perf's cache, where the analysis looks for it.
func keep(data []byte, path ...string) error {
	target := filepath.Join(host.PerfCache(), filepath.Join(path...))
	if _, err := os.Stat(target); err == nil {
		return nil
	}
	return atomicfile.Write(target, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// saveIfGone keeps a program that is not at its path on this machine.
func (p *program) saveIfGone() error {
	if host.HasBuildID(p.path, p.id) {
		return nil
	}
	digits, name := hex.EncodeToString(p.id), "elf"
	if p.region == nil {
		name = "vdso"
	}
	return keep(p.ELF, ".build-id", digits[:2], digits[2:], name)
}

// close saves the programs that were sampled and are not at their paths on this machine.
func (ps programs) close(warn func(string)) {
	for _, p := range ps {
		if p.used && len(p.id) > 1 {
			if err := p.saveIfGone(); err != nil {
				warn(fmt.Sprintf("%s is not kept (%v): copy it yourself, and pass its folder with --symbols", p.path, err))
			}
		}
		if p.region != nil {
			p.region.Close()
		}
	}
}
