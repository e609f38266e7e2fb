package symbol

import "github.com/stackloom/stackloom/internal/mangled"

// Demangle returns a C++ or Rust name as its source would write it, without
// Rust's hash. Other names come back as they are.
func Demangle(name string) string { return mangled.Demangle(name) }
