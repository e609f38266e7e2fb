package source

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A profile may come from anyone and name any file. So a file is shown only if it is evidently source code.

type fileKind int

const (
	notSource fileKind = iota
	code
	perhapsHeader // without an extension, as those of C++'s standard library are
)

// Lists of words, each between spaces.
const (
	compiledExtensions = " c h i cc cp cpp cxx c++ hh hp hpp hxx h++ ii inl ipp tcc tpp txx inc def ixx cppm cu cuh " +
		"hip cl ispc m mm s sx asm y yy l ll rl rs go zig d nim v odin swift f for f77 f90 f95 f03 f08 adb ads pas " +
		"hs lhs hsc ml mli mll mly cr vala pyx pxd pxi xs java kt scala clj cs fs dart jl erl ex mojo "
	// Settings and passwords are often kept in files of these languages too.
	scriptExtensions = " py js mjs cjs jsx ts mts cts tsx rb php lua pl pm r "
	// Installed libraries are code wherever they lie, as in .venv.
	libraryFolders = " site-packages dist-packages node_modules gems "
	keyFolders     = " .ssh .gnupg .aws .kube .password-store "
)

var settingsWords = []string{"conf", "setting", "secret", "credential", "passw", "token", "key", "env"}

func isListed(list, word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(list, " "+word+" ")
}

// kindByPath judges a resolved path.
func kindByPath(path string) fileKind {
	parts := strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
	folders := parts[:len(parts)-1]
	name := parts[len(parts)-1]
	extension := strings.TrimPrefix(filepath.Ext(name), ".")
	switch {
	case isHidden(name) || isInOneOf(keyFolders, folders):
		return notSource
	case strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/") || strings.HasPrefix(path, "/etc/"):
		return notSource
	case isListed(compiledExtensions, extension) && !isPHPSettings(name):
		return code
	case isListed(scriptExtensions, extension) && !mayBeSettings(folders, name):
		return code
	case extension == "" && slices.Contains(folders, "include"):
		return perhapsHeader
	}
	return notSource
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func isInOneOf(list string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return isListed(list, folder) })
}

func isNamedAsSettings(name string) bool {
	return slices.ContainsFunc(settingsWords, func(word string) bool { return strings.Contains(name, word) })
}

// isPHPSettings is needed because PHP shares an extension with C.
func isPHPSettings(name string) bool {
	return strings.HasSuffix(name, ".inc") && isNamedAsSettings(name)
}

// mayBeSettings judges a script.
func mayBeSettings(folders []string, name string) bool {
	if isInOneOf(libraryFolders, folders) {
		return false
	}
	holdsSettings := func(folder string) bool {
		return isHidden(folder) || isListed(" etc conf config settings secrets ", folder)
	}
	return isNamedAsSettings(name) || slices.ContainsFunc(folders, holdsSettings)
}

// mayShow judges the contents of a file whose path has passed.
func mayShow(kind fileKind, data []byte) bool {
	isBinary := bytes.IndexByte(data, 0) >= 0
	if isBinary || holdsPrivateKey(data) {
		return false
	}
	return kind != perhapsHeader || startsAsHeader(data)
}

func startsAsHeader(data []byte) bool {
	data = bytes.TrimLeft(data, "\ufeff \t\r\n")
	return slices.ContainsFunc([]string{"//", "/*", "#if", "#include", "#pragma", "#define"}, func(start string) bool {
		return bytes.HasPrefix(data, []byte(start))
	})
}

// privateKey matches a key in PEM form, alone or in string literals, but not code that only knows the form.
var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^-----BEGIN [A-Z ]*PRIVATE KEY|PRIVATE KEY-----[\s"'+\\nr]*[A-Za-z0-9+/]{40}`)
})

func holdsPrivateKey(data []byte) bool {
	return bytes.Contains(data, []byte("PRIVATE KEY")) && privateKey().Match(data)
}
