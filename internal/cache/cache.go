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
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
)

const (
	defaultLimitMB = 1024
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
var ours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{32}\.(index|seen|declined|\d+\.tmp)$`) })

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
	return filepath.Join(c.Dir, hex.EncodeToString(key[:16])+suffix)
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
	file, err := os.CreateTemp(c.Dir, filepath.Base(c.path(key, ".*.tmp")))
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	err = write(file)
	size, _ := file.Seek(0, io.SeekCurrent)
	switch err = errors.Join(err, file.Close()); {
	case errors.Is(err, context.Canceled):
	case err != nil || size > Limit() || os.Rename(file.Name(), c.path(key, entrySuffix)) != nil:
		_ = os.Remove(c.path(key, declinedSuffix))
		_ = c.mark(key, declinedSuffix)
	default:
		c.trim()
	}
}

// Remove drops an entry that has proved damaged.
func (c Cache) Remove(key [32]byte) { _ = os.Remove(c.path(key, entrySuffix)) }

// Files lists the cache's files, most recently used first.
func (c Cache) Files() (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ours().MatchString(entry.Name()) {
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
		if filepath.Ext(file.Name()) == ".tmp" {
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
