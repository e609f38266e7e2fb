// Package pathname works on paths as text, as those in a recording may be of any system.
package pathname

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Base returns the last component.
func Base(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

// Local returns a path from an input, or "" if opening it could reach the network, as \\host\share does on Windows.
func Local(name string) string {
	if len(filepath.VolumeName(name)) > len("c:") {
		return ""
	}
	return name
}

// Under places a path from an input inside a folder, or this machine's root for "". No ".." leads out of it.
func Under(folder, name string) string {
	return filepath.Join(folder, Local(path.Clean("/"+filepath.ToSlash(name))))
}

// IsArchive reports whether a path names a zip file from which Android maps libraries directly.
func IsArchive(name string) bool {
	return strings.HasSuffix(name, ".apk") || strings.HasSuffix(name, ".zip")
}

var windowsExtensions = []string{".exe", ".dll", ".sys", ".drv", ".ocx", ".pyd", ".cpl", ".scr", ".efi", ".pdb"}

// IsWindows reports whether a path names a Windows binary. The offsets of such a module count from its base.
func IsWindows(name string) bool {
	return slices.Contains(windowsExtensions, strings.ToLower(path.Ext(name)))
}

// Cause drops the path from an error, for a message that names the file in its own way.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
