package debuginfo

import "crypto"

// A Checksum is what a compiler noted of a source file's contents. The zero value is none.
type Checksum struct {
	Hash crypto.Hash
	Sum  string // the bytes of the digest
}
