// Package cache keeps files that are costly to make and can be made again. Every
// failure here is silent by design: a cache changes nothing but the time.
package cache

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
)

const (
	defaultLimitMB = 1024
	keySize        = 16 // bytes of a key that name its files
	maxEntries     = 10_000
	// How long an entry that could not be made is not tried again, and a temporary file may be in use.
	retryAfter, abandonedAfter = 24 * time.Hour, time.Hour
)

// Suffixes of the files that belong to the cache.
const (
	entrySuffix    = ".index"
	seenSuffix     = ".seen"
	declinedSuffix = ".declined"
)

// ours keeps Clear away from other files, should the folder be shared.
func ours(name string) bool {
	suffix := strings.TrimLeft(name, "0123456789abcdef")
	hasKey := len(name)-len(suffix) == 2*keySize
	hasSuffix := slices.Contains([]string{entrySuffix, seenSuffix, declinedSuffix}, suffix)
	return hasKey && hasSuffix || atomicfile.IsTemporary(name)
}

// A Cache is a folder. The zero value holds nothing and stores nothing.
type Cache struct{ Dir string }

// DefaultDir returns $STACKLOOM_CACHE, or else a folder in the user's cache folder, or else "".
func DefaultDir() string {
	if dir := os.Getenv("STACKLOOM_CACHE"); dir != "" {
		return dir
	}
	if base, err := os.UserCacheDir(); err == nil {
		return filepath.Join(base, "stackloom")
	}
	return ""
}

// Limit returns the most bytes that a cache keeps: $STACKLOOM_CACHE_MB, or 1 GB.
func Limit() int64 {
	if megabytes, err := strconv.ParseUint(os.Getenv("STACKLOOM_CACHE_MB"), 10, 40); err == nil {
		return int64(megabytes) << 20
	}
	return defaultLimitMB << 20
}

func (c Cache) path(key [32]byte, suffix string) string {
	return filepath.Join(c.Dir, hex.EncodeToString(key[:keySize])+suffix)
}

// Open maps an entry, or returns nil.
func (c Cache) Open(key [32]byte) *mem.Region {
	if c.Dir == "" {
		return nil
	}
	file, info, err := mem.Open(c.path(key, entrySuffix))
	if err != nil {
		return nil
	}
	defer file.Close()
	if !host.IsTrusted(info) {
		return nil
	}
	if now := time.Now(); now.Sub(info.ModTime()) > time.Hour { // the time of change serves as the time of use
		_ = os.Chtimes(file.Name(), now, now)
	}
	region, _ := mem.Map(file, 0, info.Size())
	return region
}

// Wants reports whether an entry that is missing should be made now. Making it would
// slow a first run, and many files are never seen again, so the first time it only takes note.
func (c Cache) Wants(key [32]byte) bool {
	if c.Dir == "" || Limit() == 0 {
		return false
	}
	if info, err := os.Stat(c.path(key, declinedSuffix)); err == nil && time.Since(info.ModTime()) < retryAfter {
		return false
	}
	return errors.Is(c.mark(key, seenSuffix), fs.ErrExist)
}

func (c Cache) mark(key [32]byte, suffix string) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return errors.ErrUnsupported
	}
	file, err := os.OpenFile(c.path(key, suffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// Store makes an entry, which appears whole or not at all, and evicts the least recently used beyond the limit.
func (c Cache) Store(key [32]byte, write func(io.Writer) error) {
	if c.Dir == "" {
		return
	}
	err := atomicfile.Write(c.path(key, entrySuffix), func(file *os.File) error {
		err := write(file)
		if size, _ := file.Seek(0, io.SeekCurrent); err == nil && size > Limit() {
			return errors.New("larger than the whole cache")
		}
		return err
	})
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil:
		_ = os.Remove(c.path(key, declinedSuffix))
		_ = c.mark(key, declinedSuffix)
	default:
		c.trim()
	}
}

// Remove drops an entry that has proved damaged.
func (c Cache) Remove(key [32]byte) { _ = os.Remove(c.path(key, entrySuffix)) }

// Check returns what keeps the cache from storing anything, for those who ask why it is slow.
func (c Cache) Check() error {
	if c.Dir == "" {
		return errors.New("the user has no cache folder")
	}
	if err := os.MkdirAll(c.Dir, 0o700); errors.Is(err, fs.ErrExist) {
		return errors.New("a link that leads nowhere")
	} else if err != nil {
		return err
	}
	probe, err := atomicfile.Create(c.path([32]byte{}, entrySuffix), 0o600)
	if err != nil {
		return err
	}
	defer probe.Discard()
	_, err = probe.Write([]byte{0})
	return err
}

// Files lists the cache's files, most recently used first.
func (c Cache) Files() (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ours(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, err
}

// IsEntry reports whether a file of the cache holds data, rather than a note.
func IsEntry(file fs.FileInfo) bool { return filepath.Ext(file.Name()) == entrySuffix }

func (c Cache) trim() {
	files, _ := c.Files()
	size := int64(0)
	for i, file := range files {
		if atomicfile.IsTemporary(file.Name()) {
			if time.Since(file.ModTime()) < abandonedAfter {
				continue
			}
		} else if size+file.Size() <= Limit() && i < maxEntries {
			size += file.Size()
			continue
		}
		_ = os.Remove(filepath.Join(c.Dir, file.Name()))
	}
}

// Clear removes all of the cache's files.
func (c Cache) Clear() error {
	files, err := c.Files()
	for _, file := range files {
		if removeErr := os.Remove(filepath.Join(c.Dir, file.Name())); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	return err
}
