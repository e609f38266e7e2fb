// Package pathname works on paths as text, as those in a recording may be of any system.
package pathname

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Base returns the last component.
func Base(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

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
