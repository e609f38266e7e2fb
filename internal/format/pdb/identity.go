package pdb

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
)

// IDSize is the size of an identity: a GUID, and then the age, which counts the links since the GUID was made.
const IDSize = guidSize + 4

const guidSize = 16

// swapped turns a GUID as it is stored into the order in which it is written, or back.
func swapped(guid []byte) []byte {
	guid = bytes.Clone(guid[:guidSize])
	slices.Reverse(guid[:4])
	slices.Reverse(guid[4:6])
	slices.Reverse(guid[6:8])
	return guid
}

// Key returns the name under which symbol stores file an identity.
func Key(id []byte) string {
	return fmt.Sprintf("%X%X", swapped(id), binary.LittleEndian.Uint32(id[guidSize:]))
}

// ParseKey is the reverse of Key.
func ParseKey(key string) (id []byte, ok bool) {
	if len(key) <= 2*guidSize {
		return nil, false
	}
	guid, guidErr := hex.DecodeString(key[:2*guidSize])
	age, ageErr := strconv.ParseUint(key[2*guidSize:], 16, 32)
	if guidErr != nil || ageErr != nil {
		return nil, false
	}
	return binary.LittleEndian.AppendUint32(swapped(guid), uint32(age)), true
}

// ID returns the identity that the PDB's image has.
func (f *File) ID() []byte {
	age := f.age
	if age == 0 {
		age = f.infoAge
	}
	return binary.LittleEndian.AppendUint32(bytes.Clone(f.guid), age)
}

// Matches reports whether the PDB belongs to an image. Tools raise the age of the
// information stream after linking, so it counts only where the DBI stream has none.
func (f *File) Matches(id []byte) bool {
	if len(id) != IDSize || !bytes.Equal(id[:guidSize], f.guid) {
		return false
	}
	age := binary.LittleEndian.Uint32(id[guidSize:])
	return f.age == age || f.age == 0 && f.infoAge >= age
}
