// Package mangled reads the names that C++ and Rust compilers give functions for the linker.
package mangled

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/stackloom/stackloom/internal/format/msvc"
)

// IsItanium reports whether a name is mangled as gcc and clang do it for C++, and as Rust's older scheme does.
func IsItanium(name []byte) bool { return bytes.HasPrefix(name, []byte("_Z")) }

// IsRust reports whether a mangled name is of Rust: in its own scheme, or in the older one, which ends with a hash.
func IsRust(name string) bool {
	const hashSize = len("17h0123456789abcdefE")
	if len(name) > 1 && name[1] == 'R' {
		return true
	}
	return len(name) > hashSize && strings.HasPrefix(name[len(name)-hashSize:], "17h")
}

// maxLengthLog2 limits a demangled name to a megabyte: back references let a short name expand exponentially.
const maxLengthLog2 = 20

// androidLinker is put before every symbol of Android's dynamic linker.
const androidLinker = "__dl_"

// Demangle returns a name as its source would write it, without Rust's hash. Other names come back as they are.
func Demangle(name string) string {
	if strings.HasPrefix(name, androidLinker+"_Z") {
		return androidLinker + Demangle(name[len(androidLinker):])
	}
	if plain, ok := msvc.Demangle(name); ok {
		return plain
	}
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") {
		return name
	}
	core, suffix := splitSuffix(name)
	plain, err := demangle.ToString(keepUnderscores(core), demangle.LLVMStyle, demangle.MaxLength(maxLengthLog2))
	if err != nil {
		return name
	}
	return plain + suffix
}

// splitSuffix takes off what compilers and linkers append to a mangled name, and returns that as it is to be shown.
func splitSuffix(name string) (core, suffix string) {
	core = name
	if at := strings.IndexByte(name, '@'); at > 0 { // a stub or a version
		core, suffix = name[:at], name[at:]
	}
	if before, _, found := strings.Cut(core, ".llvm."); found && IsRust(before) { // a second hash, which ThinLTO adds
		return before, suffix
	}
	dot := strings.IndexByte(core, '.')
	isClone := dot > 0 && name[1] == 'Z' && !strings.Contains(core, "17h") // Rust has dots in names
	if isClone {
		return core[:dot], " (" + core[dot:] + ")" + suffix
	}
	return core, suffix
}

// keepUnderscores doubles the underscore that begins an identifier in
// one of Rust's older names, because the demangler takes one for a separator.
func keepUnderscores(name string) string {
	end := len(name)
	if dot := strings.LastIndex(name, "E."); dot > 0 && !IsRust(name) {
		end = dot + 1
	}
	rest, isNested := strings.CutPrefix(name[:end], "_ZN")
	if !isNested || !IsRust(name[:end]) {
		return name
	}
	kept := []byte("_ZN")
	for rest != "E" {
		text := strings.TrimLeft(rest, "0123456789")
		size, err := strconv.Atoi(rest[:len(rest)-len(text)])
		if err != nil || size > len(text) {
			return name
		}
		identifier := text[:size]
		if strings.HasPrefix(identifier, "_") {
			identifier = "_" + identifier
		}
		kept = strconv.AppendInt(kept, int64(len(identifier)), 10)
		kept = append(kept, identifier...)
		rest = text[size:]
	}
	return string(kept) + "E" + name[end:]
}
