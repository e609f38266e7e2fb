package symbol

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// maxDemangledLog2 limits a demangled name to a megabyte: back references let a short name expand exponentially.
const maxDemangledLog2 = 20

// Demangle returns a C++ or Rust name as its source would write it, without
// Rust's hash. Other names come back as they are.
func Demangle(name string) string {
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") {
		return name
	}
	mangled, suffix := name, ""
	if at := strings.IndexByte(name, '@'); at > 0 { // a PLT stub or a version
		mangled, suffix = name[:at], name[at:]
	}
	mangled, _, _ = strings.Cut(mangled, ".llvm.") // a hash that ThinLTO adds
	plain, err := demangle.ToString(mangled, demangle.LLVMStyle, demangle.MaxLength(maxDemangledLog2))
	if err != nil {
		return name
	}
	return plain + suffix
}
