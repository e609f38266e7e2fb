// Package index is a compact, mappable form of all that a file's DWARF says about addresses.
//
// A span is a range of addresses with one answer, and a block is up to twelve spans in a row. A scope is a
// function or an inlined call in one.
//
// A file is a header, seven tables, and a checksum for each page. Pages are checked when
// they are first read, so that opening costs nothing and damage still cannot go unnoticed.
//
//	starts     for each block, the address of its first span (8 bytes)
//	offsets    for each block, where its spans are (4)
//	spans      blocks of varints: each span is its distance from the last, and how its answer differs
//	scopes     function, parent, and then the call's file, line and column, or the function's start (20)
//	functions  name, the file and line of the declaration, and the name, file and line of the origin (24)
//	files      where each path is among the strings (4)
//	strings    each after its length
package index

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// Version changes with the format, and with any change in the answers that it holds.
const Version = 4

// ErrDamaged reports an index that must not be used further.
var ErrDamaged = errors.New("the index is damaged")

const (
	tableStarts = iota
	tableOffsets
	tableSpans
	tableScopes
	tableFunctions
	tableFiles
	tableStrings
	tableCount
)

const (
	keySize    = 32
	headerSize = keySize + 8*(tableCount+1) // the key, where each table starts, and where the last ends
	pageSize   = 1 << 10
	blockSpans = 12
)

// The four-byte words of a scope's record.
const (
	scopeFunction = iota
	scopeParent   // 0 for a function, which has its start address in the next two words
	scopeCallFile
	scopeCallLine
	scopeCallColumn
	scopeWords

	scopeSize = 4 * scopeWords
)

// The four-byte words of a function's record.
const (
	functionName = iota
	functionDeclFile
	functionDeclLine
	functionOriginName
	functionOriginFile
	functionOriginLine
	functionWords

	functionSize = 4 * functionWords
)

// The empty string is the first of the strings, and the first of the files.
const emptyString, noFile = 0, 0

// A Key identifies the debug information that an index was made from.
type Key = [keySize]byte

// The bits of a span's first byte. A field whose bit is clear is as in the span before, but the discriminator is 0.
const (
	isKnown = 1 << iota
	isLast  // of its block
	hasScope
	hasFile
	hasLine
	hasColumn
	hasDiscriminator
)

// A span is the answer from one address up to the next span. Scopes count from 1; 0 is none.
type span struct {
	known                                    bool
	scope, file, line, column, discriminator uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum is seeded so that a page is valid in one place of one index only.
func checksum(page []byte, number int, key *Key) uint32 {
	return crc32.Update(binary.LittleEndian.Uint32(key[:])+uint32(number), castagnoli, page)
}
