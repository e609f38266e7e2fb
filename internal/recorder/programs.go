//go:build linux && (amd64 || arm64)

package recorder

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A program is a file with code, which stays mapped so that it can be saved if it vanishes.
type program struct {
	image     []byte
	path      string
	file      fs.FileInfo // as it was when it was opened
	id        []byte
	module    *unwind.Module
	region    *mem.Region
	resolver  *symbol.Resolver
	generated bool
	used      bool
}

func (p *program) Image() ([]byte, uint64) {
	p.used = true
	return p.image, 0
}

func (p *program) DebugFiles() [][]byte {
	if len(p.id) == 0 { // then only the very file may lead to its debug file
		if here, err := os.Stat(p.path); err != nil || !unchanged(p.file, here) {
			return nil
		}
	}
	return p.resolver.Register(symbol.Spec{Path: p.path, ID: p.id, FilesOnly: true}).DebugFiles()
}

func (p *program) Generated() bool { return p.generated }

// unchanged tells a file from one that was copied over it, which has the same inode.
func unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}

type programKey struct {
	path          string
	device, inode uint64
}

type programs struct {
	current  map[programKey]*program
	all      []*program
	resolver *symbol.Resolver
}

func newPrograms() *programs {
	return &programs{current: map[programKey]*program{}, resolver: symbol.NewResolver(context.Background(), symbol.Options{})}
}

func (ps *programs) of(pid int32, m *recording.Mapping) *program {
	key := programKey{m.Path, m.Device, m.Inode}
	if m.IsVDSO() {
		key.inode = uint64(m.WordSize())
	}
	known := ps.current[key]
	if known != nil && (known.generated || m.IsVDSO()) {
		return known
	}
	file, info := openMapped(pid, m)
	if file != nil {
		defer file.Close()
	}
	if known != nil && (file == nil || unchanged(known.file, info)) {
		return known
	}
	p := &program{path: m.Path, resolver: ps.resolver}
	if m.IsVDSO() {
		p.image = host.VDSO(m.WordSize())
	} else if file != nil {
		if region, err := mem.Map(file, 0, info.Size()); err == nil {
			p.file, p.region, p.image = info, region, region.Data
		}
	}
	if id, isELF := host.BuildIDIn(p.image); isELF {
		p.id = id
	} else if p.generated = m.Inode == 0 || p.image != nil || strings.HasPrefix(m.Path, "/memfd:"); p.generated {
		p.image = nil
	}
	p.module, ps.current[key], ps.all = unwind.NewModule(p), p, append(ps.all, p)
	return p
}

// openMapped goes through the process's own root. Only the very file will do.
func openMapped(pid int32, m *recording.Mapping) (*os.File, fs.FileInfo) {
	for _, path := range []string{fmt.Sprintf("/proc/%d/root%s", pid, m.Path), fmt.Sprintf("/proc/%d/map_files/%x-%x", pid, m.Start, m.Start+m.Size), fmt.Sprintf("/proc/%d/exe", pid), m.Path} {
		if file, info, err := mem.Open(path); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino == m.Inode {
				return file, info
			}
			_ = file.Close()
		}
	}
	return nil, nil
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
	if now, _ := host.BuildIDIn(p.image); !bytes.Equal(now, p.id) {
		return errors.New("it was overwritten")
	}
	digits, name := hex.EncodeToString(p.id), "elf"
	if p.region == nil {
		name = "vdso"
	}
	return keep(p.image, ".build-id", digits[:2], digits[2:], name)
}

// close saves the programs that were sampled and are not at their paths on this machine.
func (ps *programs) close(warn func(string)) {
	ps.resolver.Close()
	for _, p := range ps.all {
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
