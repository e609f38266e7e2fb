package pdb

import (
	"crypto"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// hashes is by the kind of checksum, CHKSUM_TYPE_*.
var hashes = map[uint8]crypto.Hash{1: crypto.MD5, 2: crypto.SHA1, 3: crypto.SHA256}

// Checksum returns what the object file with the code at an address has noted of a source file.
func (f *File) Checksum(address uint64, path string) debuginfo.Checksum {
	m, _, _ := f.moduleAt(translate(f.toSource, address))
	c := cursor.New(m.files)
	for c.More() {
		name := c.U32()
		size := c.U8()
		hash, isKnown := hashes[c.U8()]
		sum := c.Bytes(uint64(size))
		c.Skip(min(padding(&c), uint64(c.Len())))
		if isKnown && len(sum) == hash.Size() && f.path(name) == path {
			return debuginfo.Checksum{Hash: hash, Sum: string(sum)}
		}
	}
	return debuginfo.Checksum{}
}
