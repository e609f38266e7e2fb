// Package perfcache puts copies of binaries into perf's cache,
// where stackloom, perf and other tools find them by build id.
package perfcache

import (
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/host"
)

// A Kind is the name that the cache gives a copy.
type Kind string

// The kinds of copy.
const (
	Binary Kind = "elf"
	VDSO   Kind = "vdso"
)

const byBuildID = ".build-id"

// Keep stores a copy, and returns how many bytes that added: none if the cache has it already.
func Keep(id []byte, kind Kind, data []byte) (int64, error) {
	digits := hex.EncodeToString(id)
	target := filepath.Join(host.PerfCache(), byBuildID, digits[:2], digits[2:], string(kind))
	if _, err := os.Stat(target); err == nil {
		return 0, nil
	}
	err := atomicfile.Write(target, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
	if err != nil {
		return 0, err
	}
	return int64(len(data)), nil
}

// A Usage is an amount of files.
type Usage struct {
	Files int
	Bytes int64
}

// Measure returns all that the cache holds, and the part of it that Keep stored.
// perf files its copies by path and only links to them by build id, so the files that lie there are ours.
func Measure() (all, ours Usage) {
	return measure(host.PerfCache()), measure(filepath.Join(host.PerfCache(), byBuildID))
}

func measure(folder string) (usage Usage) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(_ string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				usage.Files++
				usage.Bytes += info.Size()
			}
		}
		return nil // what cannot be read is left out of the count
	})
	return usage
}
