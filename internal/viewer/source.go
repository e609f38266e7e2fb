package viewer

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
)

// A profile may come from anyone and name any file. So a file is shown only if it is evidently source code.

const maxSourceSize = 16 << 20

var errNotSource = errors.New("not evidently source code")

// A sourceFile is a file that may be shown.
type sourceFile struct {
	lines   []string
	written time.Time
}

// findSource looks under the sysroot first. It is only ever given paths from the profile, never from a request.
func findSource(sysroot, path string) (sourceFile, error) {
	path = pathname.Local(path)
	source, err := readSource(filepath.Join(sysroot, path))
	if err != nil && !errors.Is(err, errNotSource) {
		return readSource(path)
	}
	return source, err
}

func readSource(path string) (sourceFile, error) {
	path, err := resolve(path)
	if err != nil {
		return sourceFile{}, err
	}
	kind := kindByPath(path)
	if kind == notSource {
		return sourceFile{}, errNotSource
	}
	file, info, err := mem.Open(path)
	if err != nil {
		return sourceFile{}, err
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxSourceSize)) // what could be read is shown
	if bytes.IndexByte(data, 0) >= 0 || holdsPrivateKey(data) || kind == perhapsHeader && !startsAsHeader(data) {
		return sourceFile{}, errNotSource
	}
	return sourceFile{slices.Collect(strings.Lines(string(data))), info.ModTime()}, nil
}

// resolve returns an absolute path without links, since the name of a link says nothing of what it leads to.
func resolve(path string) (string, error) {
	if path == "" {
		return "", mem.ErrNotRegular
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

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
