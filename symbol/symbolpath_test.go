package symbol_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// inCabinet returns a file as symbol stores compress it, but with its blocks left as they are.
func inCabinet(plain []byte) []byte {
	var blocks []byte
	for block := range slices.Chunk(plain, 32<<10) {
		blocks = perftest.Pack(blocks, uint32(0), uint16(len(block)), uint16(len(block)), block)
	}
	return perftest.Cabinet(0, len(plain), blocks)
}

// A symbolServer serves files by path. Below /bucket it answers 403 for those that it lacks, as S3 does.
type symbolServer struct {
	*httptest.Server
	requests atomic.Int32
}

func newSymbolServer(t *testing.T, files map[string][]byte) *symbolServer {
	s := &symbolServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		switch {
		case files[r.URL.Path] != nil:
			_, _ = w.Write(files[r.URL.Path])
		case strings.HasPrefix(r.URL.Path, "/bucket"):
			w.WriteHeader(http.StatusForbidden)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// setSymbolPath puts the folder in place of "$", and the server in place of "URL".
func (s *symbolServer) setSymbolPath(t *testing.T, symbolPath, folder string) {
	t.Setenv("_NT_SYMBOL_PATH", strings.NewReplacer("$", folder, "URL", s.URL).Replace(symbolPath))
}

// game is the module of the fixture win-x64.exe, as a Windows machine recorded it.
func game(id []byte) symbol.Spec {
	return symbol.Spec{Path: `D:\game\win-x64.exe`, ID: id, Base: 0x7000000, Size: 0x5000}
}

func fixture(t *testing.T, name string) []byte { return testenv.Read(t, testenv.Fixture(name)) }

func idOfPDB(t *testing.T, data []byte) []byte {
	parsed, err := pdb.Open(data)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.ID()
}

func TestTheFormsOfASymbolStore(t *testing.T) {
	plain := fixture(t, "win-x64.pdb")
	compressed := inCabinet(plain)
	pointer := []byte("PATH:" + testenv.Fixture("win-x64.pdb") + "\r\n")
	id := idOfPDB(t, plain)
	place := "/win-x64.pdb/" + pdb.Key(id) + "/"
	server := newSymbolServer(t, map[string][]byte{
		"/plain" + place + "win-x64.pdb":  plain,
		"/packed" + place + "win-x64.pd_": compressed,
		"/bucket" + place + "win-x64.pd_": compressed,
	})
	for name, c := range map[string]struct {
		file       string
		data       []byte
		symbolPath string
		store      string // where the PDB is put, if anywhere
	}{
		"each chain's own store": {symbolPath: "srv*$/a*URL/none;srv*$/b*URL/plain", store: "b"},
		"a cache to the left":    {symbolPath: "cache*$/a;symsrv*symsrv.dll*URL/plain;cache*$/b", store: "a"},
		"two tiers":              {file: "a/index2.txt", symbolPath: "srv*$/a*URL/plain", store: "a/wi"},
		"compressed on a server": {symbolPath: "srv*$/a*URL/packed", store: "a"},
		"403 for missing files":  {symbolPath: "srv*$/a*URL/bucket", store: "a"},
		"compressed in a folder": {file: "a" + place + "win-x64.pd_", data: compressed, symbolPath: "srv*$/a"},
		"a pointer":              {file: "a" + place + "file.ptr", data: pointer, symbolPath: "srv*$/a"},
	} {
		folder := t.TempDir()
		if c.file != "" {
			testenv.Write(t, filepath.Join(folder, c.file), c.data)
		}
		for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
			t.Setenv(variable, folder)
		}
		server.setSymbolPath(t, c.symbolPath, folder)
		resolver := symbol.NewResolver(t.Context(), symbol.Options{Download: true})
		info := resolver.Register(game(id)).Wait()
		resolver.Close()
		_, err := os.Stat(filepath.Join(folder, c.store, place, "win-x64.pdb"))
		if info.Status != profile.ModuleLoaded || c.store != "" && err != nil {
			t.Errorf("%s: %v (%s), and in the store: %v", name, info.Status, info.Reason, err)
		}
	}
}

// loadGame returns the module's status, and whether it is unverified.
func loadGame(t *testing.T, folder string, id []byte) string {
	resolver := symbol.NewResolver(t.Context(), symbol.Options{Paths: []string{folder}, Download: true})
	defer resolver.Close()
	info := resolver.Register(game(id)).Wait()
	result := resolver.Query(0x7001000).Wait()
	if (result.Status == profile.NameFound) != (info.Status == profile.ModuleLoaded) {
		t.Errorf("the module is %v (%s), but its first function is %v", info.Status, info.Reason, result.Status)
	}
	if info.Unverified {
		return info.Status.String() + " unverified"
	}
	return info.Status.String()
}

func TestPDBsAreFoundAndVerified(t *testing.T) {
	image := fixture(t, "win-x64.exe")
	right := fixture(t, "win-x64.pdb")
	wrong := fixture(t, "win-x86.pdb")
	id := idOfPDB(t, right)
	stored := "win-x64.pdb/" + pdb.Key(id) + "/win-x64.pdb"
	type files = map[string][]byte
	server := newSymbolServer(t, files{"/good/" + stored: right, "/bad/" + stored: wrong})
	for name, c := range map[string]struct {
		files      files
		id         []byte
		symbolPath string
		want       string
		requests   int32 // in two runs
	}{
		"beside the image": {files: files{"a/win-x64.exe": image, "a/win-x64.pdb": right}, want: "loaded unverified"},
		"in upper case":    {files: files{"a/b/WIN-X64.PDB": right}, id: id, want: "loaded"},
		"no identity":      {files: files{"win-x64.pdb": right}, want: "loaded unverified"},
		"in a later store": {files: files{"a/win-x64.pdb": wrong, "b/" + stored: right}, id: id, want: "loaded"},
		"of another build": {files: files{"win-x64.exe": image, "win-x64.pdb": wrong}, id: id, want: "mismatch"},
		"cut off":          {files: files{"win-x64.pdb": right[:9000]}, id: id, want: "failed"},
		"a short identity": {files: files{"win-x64.pdb": right}, id: id[:16], want: "failed"},
		"a second server":  {id: id, symbolPath: "srv*$*URL/none;SRV*URL/good/", want: "loaded", requests: 2},
		"a wrong download": {id: id, symbolPath: "srv*$*URL/bad", want: "failed", requests: 2},
	} {
		folder := t.TempDir()
		for path, data := range c.files {
			testenv.Write(t, filepath.Join(folder, path), data)
		}
		downloads := t.TempDir()
		server.setSymbolPath(t, c.symbolPath, downloads)
		server.requests.Store(0)
		for range 2 {
			if got := loadGame(t, folder, c.id); got != c.want {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		}
		_, err := os.Stat(filepath.Join(downloads, stored))
		wantsDownload := c.requests > 0 && c.want == "loaded"
		if server.requests.Load() != c.requests || (err == nil) != wantsDownload {
			t.Errorf("%s: %d requests, and the download: %v", name, server.requests.Load(), err)
		}
	}
}
