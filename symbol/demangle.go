package symbol

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/stackloom/stackloom/internal/format/msvc"
)

// maxDemangledLog2 limits a demangled name to a megabyte: back references let a short name expand exponentially.
const maxDemangledLog2 = 20

// androidLinker is put before every symbol of Android's dynamic linker.
const androidLinker = "__dl_"

// Demangle returns a C++ or Rust name as its source would write it, without
// Rust's hash. Other names come back as they are.
func Demangle(name string) string {
	if rest, ok := strings.CutPrefix(name, androidLinker+"_Z"); ok {
		return androidLinker + Demangle("_Z"+rest)
	}
	if plain, ok := msvc.Demangle(name); ok {
		return plain
	}
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") {
		return name
	}
	mangled, suffix := name, ""
	if at := strings.IndexByte(name, '@'); at > 0 { // a PLT stub or a version
		mangled, suffix = name[:at], name[at:]
	}
	if plain, _, found := strings.Cut(mangled, ".llvm."); found && isRust(plain) { // a second hash, which ThinLTO adds
		mangled = plain
	} else if at := strings.IndexByte(mangled, '.'); at > 0 && name[1] == 'Z' && !strings.Contains(mangled, "17h") { // a clone; Rust has dots in names
		mangled, suffix = mangled[:at], " ("+mangled[at:]+")"+suffix
	}
	plain, err := demangle.ToString(keepUnderscores(mangled), demangle.LLVMStyle, demangle.MaxLength(maxDemangledLog2))
	if err != nil {
		return name
	}
	return plain + suffix
}

// keepUnderscores doubles the underscore that begins an identifier in
// one of Rust's older names, because the demangler takes one for a separator.
func keepUnderscores(mangled string) string {
	end := len(mangled)
	if dot := strings.LastIndex(mangled, "E."); dot > 0 && !isRust(mangled) {
		end = dot + 1
	}
	rest, isNested := strings.CutPrefix(mangled[:end], "_ZN")
	if !isNested || !isRust(mangled[:end]) {
		return mangled
	}
	kept := []byte("_ZN")
	for rest != "E" {
		text := strings.TrimLeft(rest, "0123456789")
		size, err := strconv.Atoi(rest[:len(rest)-len(text)])
		if err != nil || size > len(text) {
			return mangled
		}
		identifier := text[:size]
		if strings.HasPrefix(identifier, "_") {
			identifier = "_" + identifier
		}
		kept = strconv.AppendInt(kept, int64(len(identifier)), 10)
		kept = append(kept, identifier...)
		rest = text[size:]
	}
	return string(kept) + "E" + mangled[end:]
}

func isRust(name string) bool {
	const hashSize = len("17h0123456789abcdefE")
	return name[1] == 'R' || len(name) > hashSize && strings.HasPrefix(name[len(name)-hashSize:], "17h")
}

func isMangled(name []byte) bool { return bytes.HasPrefix(name, []byte("_Z")) }
