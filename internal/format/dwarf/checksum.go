package dwarf

import (
	"crypto"
	"crypto/md5"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// Checksum returns the MD5 that the line table for an address has of a source file. Only DWARF 5 can have one.
func (d *Data) Checksum(address uint64, path string) debuginfo.Checksum {
	u, _ := d.unitFor(address)
	if u == nil {
		return debuginfo.Checksum{}
	}
	lines, err := u.lines()
	if err != nil {
		return debuginfo.Checksum{}
	}
	for i, file := range lines.files {
		if file.md5At == 0 || lines.path(uint32(i)) != path {
			continue
		}
		c := cursor.At(lines.code, file.md5At)
		sum := c.Bytes(md5.Size)
		// Assemblers write zeros for the files that they have no sum of.
		if len(sum) == md5.Size && [md5.Size]byte(sum) != [md5.Size]byte{} {
			return debuginfo.Checksum{Hash: crypto.MD5, Sum: string(sum)}
		}
	}
	return debuginfo.Checksum{}
}
