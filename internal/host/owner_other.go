//go:build !unix

package host

import "io/fs"

// IsTrusted is true: there is no folder here that all users share.
func IsTrusted(fs.FileInfo) bool { return true }
