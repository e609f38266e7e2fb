package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/provenance"
	"github.com/stackloom/stackloom/profile"
)

// A Map says that the files that the compiler saw under From are under To on this machine.
type Map struct{ From, To string }

// ParseMap reads FROM=TO. An empty FROM, or ".", stands for all relative paths.
func ParseMap(flag string) (Map, error) {
	from, to, ok := strings.Cut(flag, "=")
	if !ok || to == "" {
		return Map{}, errors.New("want FROM=TO, such as /build/app=src")
	}
	return Map{From: from, To: to}, nil
}

// apply matches whole components. Paths of Windows match in any case, and with either kind of slash.
func (m Map) apply(name string) (string, bool) {
	from := strings.TrimSuffix(tidy(m.From), "/")
	name = tidy(name)
	switch {
	case from == ".":
		return filepath.Join(m.To, name), !isAbsolute(name)
	case len(name) < len(from) || len(name) > len(from) && name[len(from)] != '/':
		return "", false
	}
	start := name[:len(from)]
	matches := start == from || hasDrive(name) && strings.EqualFold(start, from)
	return filepath.Join(m.To, name[len(from):]), matches
}

// applyInside is for a relative From, such as the one folder that a report prints before a file's name.
// It leaves libraries alone, which have folders named src too.
func (m Map) applyInside(name string) (string, bool) {
	if isAbsolute(m.From) || provenance.ForeignSource(name) {
		return "", false
	}
	name = tidy(name)
	folder := "/" + tidy(m.From) + "/"
	start := strings.LastIndex(name, folder)
	if start < 0 {
		return "", false
	}
	return filepath.Join(m.To, name[start+len(folder):]), true
}

func tidy(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func hasDrive(name string) bool { return len(name) > 1 && name[1] == ':' }

func isAbsolute(name string) bool { return hasDrive(name) || strings.HasPrefix(tidy(name), "/") }

// mapped returns where the user's maps put a file, in the order in which to try them.
func (f *Finder) mapped(name string) (paths []string) {
	maps := slices.Clone(f.options.Maps)
	slices.SortStableFunc(maps, func(a, b Map) int { return cmp.Compare(len(b.From), len(a.From)) })
	for _, m := range maps {
		if mapped, ok := m.apply(name); ok {
			paths = append(paths, mapped)
		} else if mapped, ok := m.applyInside(name); ok {
			paths = append(paths, mapped)
		}
	}
	return paths
}

// usualPlaces returns where else a file may be, in the order in which to try them.
func (f *Finder) usualPlaces(module profile.ModuleID, name string) (paths []string) {
	if f.options.Sysroot != "" {
		paths = append(paths, pathname.Under(f.options.Sysroot, withoutDrive(name)))
	}
	paths = append(paths, pathname.Local(name))
	if hash, rest, ok := cutRustPrefix(name); ok {
		for _, folder := range rustSources(hash) {
			paths = append(paths, pathname.Under(folder, rest))
		}
	}
	if !isAbsolute(name) && pathname.Local(name) != "" {
		paths = append(paths, tidy(name))
		paths = append(paths, f.besideBinary(module, tidy(name))...)
	}
	return paths
}

func withoutDrive(name string) string {
	if hasDrive(name) {
		return tidy(name[len("c:"):])
	}
	return name
}

// besideBinary is for a relative path. Programs are often built into their project's folder, or one just below it.
func (f *Finder) besideBinary(module profile.ModuleID, name string) []string {
	if module == profile.NoModule || pathname.Local(f.profile.Modules[module].Path) == "" {
		return nil
	}
	folder := filepath.Dir(f.profile.Modules[module].Path)
	return []string{filepath.Join(folder, name), filepath.Join(folder, "..", name)}
}

// isOfToolchain reports whether a path names its own version, as those of Rust's library and Go's modules do.
func isOfToolchain(name string) bool {
	_, _, isRust := cutRustPrefix(name)
	return isRust || strings.Contains(name, "/pkg/mod/") || strings.Contains(name, "/.cargo/registry/")
}

func remedyForMissing(name string) string {
	if hash, _, ok := cutRustPrefix(name); ok {
		return fmt.Sprintf("run rustup component add rust-src for the toolchain that built it, "+
			"or pass --source-map /rustc/%s=FOLDER", hash)
	}
	return fmt.Sprintf("say where its folder is with --source-map %s=FOLDER", path.Dir(tidy(name)))
}
