// Package pathname tells what it can from the paths in a recording, which may be of any system.
package pathname

import (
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
