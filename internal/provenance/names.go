package provenance

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

// linkedIn are functions that the linker adds to a program, or that a static C library brings.
var linkedIn = strings.Fields(`
	_start _init _fini frame_dummy register_tm_clones deregister_tm_clones call_init start_thread clone clone3
	mainCRTStartup WinMainCRTStartup wmainCRTStartup invoke_main
	malloc calloc realloc free cfree sysmalloc malloc_consolidate unlink_chunk memcpy memmove memset memcmp memchr
	strlen strcmp strncmp strcpy strchr qsort qsort_r msort_with_tmp printf fprintf snprintf vfprintf`)

var foreignPrefixes = strings.Fields(`
	std:: __ _int_ _dl_ _IO_ _Unwind_ _cgo_ x_cgo_ pthread_ hashbrown::
	java. javax. jdk. sun. com.sun. kotlin. kotlinx. scala. java/ javax/ jdk/ sun/ Ljava/ Ljavax/ Ljdk/ Lsun/ Lcom/sun/
	android. androidx. com.android. dalvik. libcore. System. Microsoft.`)

// rustLibraries are also common names for a C++ program's namespaces.
var rustLibraries = []string{"core::", "alloc::", "std::", "hashbrown::"}

// ForeignName reports whether a function's demangled name shows that it belongs to a toolchain.
func ForeignName(name string) bool {
	if strings.HasSuffix(name, "@plt") || text.HasAnyPrefix(name, "operator new", "operator delete") {
		return true
	}
	if strings.HasPrefix(name, "<") {
		return isForeignRustMethod(name)
	}
	qualified, hasParameters := qualifiedName(name)
	if strings.HasPrefix(qualified, "__pyx_") || strings.Contains(qualified, "_MOD_") { // Cython's and Fortran's
		return false
	}
	withoutCloneSuffix, _, _ := strings.Cut(name, ".")
	return text.HasAnyPrefix(qualified, foreignPrefixes...) || slices.Contains(linkedIn, withoutCloneSuffix) ||
		!hasParameters && text.HasAnyPrefix(qualified, rustLibraries...) || goStandardName.MatchString(name)
}

// qualifiedName returns a name without its return type and parameters: "a::f<int>" for "int a::f<int>(char)".
func qualifiedName(name string) (qualified string, hasParameters bool) {
	start, depth := 0, 0
	for i, c := range name {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case depth > 0:
		case c == ' ':
			start = i + 1
		case c == '(' || c == 'o' && strings.HasPrefix(name[i:], "operator"):
			return name[start:i], true
		}
	}
	return name[start:], false
}

// isForeignRustMethod judges "<Type as Trait>::method", which is the user's if the type or the trait is.
func isForeignRustMethod(name string) bool {
	selfType, trait, _ := strings.Cut(name[1:], " as ")
	return isForeignRustType(selfType) && isForeignRustType(trait)
}

func isForeignRustType(name string) bool {
	name = strings.TrimLeft(name, "&*[(<")
	for _, keyword := range []string{"mut ", "const ", "dyn "} {
		name = strings.TrimPrefix(name, keyword)
	}
	if end := strings.IndexAny(name, "<>"); end >= 0 {
		name = name[:end]
	}
	isBuiltIn := !strings.Contains(name, "::")
	return isBuiltIn || text.HasAnyPrefix(name, rustLibraries...)
}

// scriptInName matches how Node and Python name generated code: "JS:*f /app/a.js:3:7" and "py::f:/app/a.py".
var scriptInName = regexp.MustCompile(
	`^(?:(?:JS|LazyCompile|Function|Script|Eval|InterpretedFunction):.*? (?:file://)?(\S+):\d+:\d+|py::[^:]*:(.+))$`)

// ScriptOf returns the source file that is a part of the name of a generated function, or "".
func ScriptOf(name string) string {
	if !strings.Contains(name, ":") {
		return ""
	}
	if match := scriptInName.FindStringSubmatch(name); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// stubName matches the names that HotSpot, V8 and .NET give to the code that they generate for themselves.
var stubName = regexp.MustCompile(`^(?:Interpreter$|(?:Builtin|BytecodeHandler|Handler|RegExp|[A-Za-z]+IC):|` +
	`[vi]table |I2C/C2I|stub<|(?:JS|LazyCompile|Script|Eval):\S* :)|^[^.(]*(?:[Ss]tub|[Bb]lob|[Aa]dapters)`)

// Stub reports whether generated code of that name is a runtime's machinery.
// Among Java's methods, all that belongs to no class is.
func Stub(name string, amongJava bool) bool {
	if amongJava && !strings.Contains(name, ".") && !strings.Contains(name, ";::") {
		return true
	}
	return stubName.MatchString(name)
}

// ShowsJava reports whether generated code of that name can only be a Java virtual machine's.
func ShowsJava(name string) bool {
	return name == "Interpreter" || strings.Contains(name, "java.lang.") || strings.HasPrefix(name, "StubRoutines")
}
