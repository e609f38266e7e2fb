package symbol_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

func openObject(t *testing.T, path string) *symbol.Object {
	object, err := symbol.Open(t.Context(), path, symbol.ObjectOptions{DebugNames: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(object.Close)
	return object
}

func hexNumber(digits string) uint64 {
	n, _ := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)
	return n
}

// The fixtures were compiled with both kinds of debug information, and their answers are LLVM's for the DWARF.
func TestPDBsSayWhatTheDWARFOfTheSameCodeSays(t *testing.T) {
	for name, answers := range map[string]string{"win-x64": "win-x64", "win-x86": "win-x86", "win-arm64": "win-arm64", "win-dwarf": "win-x64"} {
		object, compared := openObject(t, testenv.Fixture(name+".exe")), 0
		for answer := range strings.SplitSeq(strings.TrimSpace(string(testenv.Read(t, testenv.Fixture(answers+".exe.answers")))), "\n\n") {
			if strings.Contains(answer, ":0:0") { // CodeView has no line 0, and goes on with the line before
				continue
			}
			lines := strings.Split(answer, "\n")
			chain, _ := object.Lookup(nil, hexNumber(lines[0]))
			agrees := len(chain) == len(lines)/2
			for i := 0; agrees && i < len(chain); i++ {
				word := regexp.MustCompile(`(\w+)(\(\))?$`).FindStringSubmatch(string(chain[i].Name))
				agrees = pathname.Base(lines[2*i+2]) == fmt.Sprintf("%s:%d:0", pathname.Base(chain[i].File), chain[i].Line) &&
					(name == "win-dwarf" || word != nil && strings.Contains(symbol.Demangle(lines[2*i+1]), word[1]))
			}
			if compared++; !agrees {
				t.Errorf("%s: got %s\nwant %s", name, describe(chain), answer)
			}
		}
		if compared < 80 {
			t.Errorf("%s: only %d addresses", name, compared)
		}
	}
}

func describe(chain []symbol.Location) (text string) {
	for _, l := range chain {
		text += fmt.Sprintf("%s %s:%d; ", l.Name, pathname.Base(l.File), l.Line)
	}
	return text
}

func TestCorpusAgreesWithBreakpad(t *testing.T) {
	for _, name := range []string{"msvc-x86/crash", "msvc-x64/dump_syms_regtest64"} {
		object, files, function, compared := openObject(t, testenv.Corpus(t, "pdb", name+".pdb")), map[string]string{}, "", 0
		for line := range strings.Lines(string(testenv.Read(t, testenv.Corpus(t, "pdb", name+".sym")))) {
			switch f := strings.Fields(line); {
			case f[0] == "FILE":
				files[f[1]] = strings.Join(f[2:], " ")
			case f[0] == "FUNC":
				function = line
			case len(f) == 4 && files[f[3]] != "" && f[1] != "0" && len(f[2]) < 8: // longer lines are marks for debuggers
				chain, _ := object.Lookup(nil, hexNumber(f[0]))
				own := chain[len(chain)-1]
				stem := strings.Trim(regexp.MustCompile(`\w+`).FindString(string(own.Name)), "_")
				if compared++; !own.Shared && (own.File != files[f[3]] || fmt.Sprint(own.Line) != f[2] || !strings.Contains(function, stem)) {
					t.Errorf("%s: got %s for %s%s", name, describe(chain), function, line)
				}
			}
		}
		if compared < 500 {
			t.Errorf("%s: only %d lines", name, compared)
		}
	}
}

func TestCorpusInlinesAgreeWithSymbolic(t *testing.T) {
	object, function, compared := openObject(t, testenv.Corpus(t, "pdb", "msvc-x86/crash.pdb")), "", 0
	row := regexp.MustCompile(`^( *)  (0x\w+): ([^:]+):(\d+) `)
	for line := range strings.Lines(string(testenv.Read(t, testenv.Corpus(t, "pdb", "msvc-x86/functions.txt")))) {
		if strings.Contains(line, "> 0x") {
			function = line
		} else if m := row.FindStringSubmatch(line); m != nil {
			chain, _ := object.Lookup(nil, hexNumber(m[2]))
			slices.Reverse(chain)
			depth := len(m[1]) / 2
			if compared++; depth >= len(chain) || !strings.Contains(function, string(chain[depth].Name)) || pathname.Base(chain[depth].File) != m[3] || fmt.Sprint(chain[depth].Line) != m[4] {
				t.Errorf("got %s for %s%s", describe(chain), function, line)
			}
		}
	}
	if compared < 200 {
		t.Errorf("only %d lines", compared)
	}
}

func TestCorpusProceduresEqualPdbutils(t *testing.T) {
	procedure := regexp.MustCompile("PROC32 .*? `(.*)`\n.*addr = 0001:(\\d+), code size = (\\d+)")
	for _, name := range []string{"msvc-x86/crash", "msvc-x64/dump_syms_regtest64", "clang-cl-x64/softokn3"} {
		path := testenv.Corpus(t, "pdb", name+".pdb")
		functions, _ := openObject(t, path).Functions()
		listed := procedure.FindAllStringSubmatch(testenv.Output(t, "", "llvm-pdbutil-22", "dump", "--symbols", path), -1)
		for _, m := range listed {
			offset, _ := strconv.ParseUint(m[2], 10, 64)
			if !slices.ContainsFunc(functions, func(f symbol.Symbol) bool {
				return f.Address == 0x1000+offset && fmt.Sprint(f.Size) == m[3] && (f.Name == m[1] || f.Shared)
			}) {
				t.Errorf("%s lacks %s", name, m[0])
			}
		}
		if len(listed) < 100 {
			t.Errorf("%s: only %d procedures", name, len(listed))
		}
	}
}

func TestPDBsAreFoundAndVerified(t *testing.T) {
	image, right, wrong := testenv.Read(t, testenv.Fixture("win-x64.exe")), testenv.Read(t, testenv.Fixture("win-x64.pdb")), testenv.Read(t, testenv.Fixture("win-x86.pdb"))
	parsed, _ := pe.Parse(image)
	id, _ := parsed.CodeView()
	stored := "win-x64.pdb/" + pdb.Key(id) + "/win-x64.pdb"
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if body := map[string][]byte{"/good/" + stored: right, "/bad/" + stored: wrong}[r.URL.Path]; body != nil {
			_, _ = w.Write(body)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	type files = map[string][]byte
	for name, c := range map[string]struct {
		files      files
		id         []byte
		symbolPath string
		want       string
		requests   int32
	}{
		"beside the image":         {files: files{"a/win-x64.exe": image, "a/win-x64.pdb": right}, want: "loaded unverified"},
		"alone, in another case":   {files: files{"a/b/WIN-X64.PDB": right}, id: id, want: "loaded"},
		"without any identity":     {files: files{"win-x64.pdb": right}, want: "loaded unverified"},
		"in a store, after others": {files: files{"a/win-x64.pdb": wrong, "b/" + stored: right}, id: id, want: "loaded"},
		"of another build":         {files: files{"win-x64.exe": image, "win-x64.pdb": wrong}, id: id, want: "mismatch"},
		"cut off":                  {files: files{"win-x64.pdb": right[:9000]}, id: id, want: "failed"},
		"a short identity":         {files: files{"win-x64.pdb": right}, id: id[:16], want: "failed"},
		"on the second server":     {id: id, symbolPath: "srv*$*URL/none;SRV*URL/good/", want: "loaded", requests: 2},
		"wrong on the server":      {id: id, symbolPath: "srv*$*URL/bad", want: "failed", requests: 2},
	} {
		folder, downloads := t.TempDir(), t.TempDir()
		for path, data := range c.files {
			testenv.Write(t, filepath.Join(folder, path), data)
		}
		t.Setenv("_NT_SYMBOL_PATH", strings.NewReplacer("$", downloads, "URL", server.URL).Replace(c.symbolPath))
		requests.Store(0)
		for range 2 {
			resolver := symbol.NewResolver(t.Context(), symbol.Options{Paths: []string{folder}, Download: true})
			info := resolver.Register(symbol.Spec{Path: `D:\game\win-x64.exe`, ID: c.id, Base: 0x7000000, Size: uint64(parsed.Size)}).Wait()
			got, result := info.Status.String()+map[bool]string{true: " unverified"}[info.Unverified], resolver.Query(0x7001000).Wait()
			if got != c.want || (result.Status == profile.NameFound) != (info.Status == profile.ModuleLoaded) {
				t.Errorf("%s: got %s (%s), %v", name, got, info.Reason, result.Status)
			}
			resolver.Close()
		}
		_, err := os.Stat(filepath.Join(downloads, stored))
		if requests.Load() != c.requests || (err == nil) != (c.requests > 0 && c.want == "loaded") {
			t.Errorf("%s: %d requests, and the download: %v", name, requests.Load(), err)
		}
	}
}
