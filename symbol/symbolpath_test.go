package symbol_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

func TestTheFormsOfASymbolStore(t *testing.T) {
	plain := testenv.Read(t, testenv.Fixture("win-x64.pdb"))
	parsed, err := pdb.Open(plain)
	if err != nil {
		t.Fatal(err)
	}
	var blocks []byte
	for block := range slices.Chunk(plain, 32<<10) {
		blocks = perftest.Pack(blocks, uint32(0), uint16(len(block)), uint16(len(block)), block)
	}
	compressed, place := perftest.Cabinet(0, len(plain), blocks), "/win-x64.pdb/"+pdb.Key(parsed.ID())+"/"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := map[string][]byte{
			"/plain" + place + "win-x64.pdb":  plain,
			"/packed" + place + "win-x64.pd_": compressed,
			"/bucket" + place + "win-x64.pd_": compressed,
		}[r.URL.Path]
		switch {
		case body != nil:
			_, _ = w.Write(body)
		case strings.HasPrefix(r.URL.Path, "/bucket"):
			w.WriteHeader(http.StatusForbidden)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	for name, c := range map[string]struct {
		file              string
		data              []byte
		symbolPath, store string // where the PDB is put, if anywhere
	}{
		"each chain's own store": {symbolPath: "srv*$/a*URL/none;srv*$/b*URL/plain", store: "b"},
		"a cache to the left":    {symbolPath: "cache*$/a;symsrv*symsrv.dll*URL/plain;cache*$/b", store: "a"},
		"two tiers":              {file: "a/index2.txt", symbolPath: "srv*$/a*URL/plain", store: "a/wi"},
		"compressed on a server": {symbolPath: "srv*$/a*URL/packed", store: "a"},
		"403 for missing files":  {symbolPath: "srv*$/a*URL/bucket", store: "a"},
		"compressed in a folder": {file: "a" + place + "win-x64.pd_", data: compressed, symbolPath: "srv*$/a"},
		"a pointer":              {file: "a" + place + "file.ptr", data: []byte("PATH:" + testenv.Fixture("win-x64.pdb") + "\r\n"), symbolPath: "srv*$/a"},
	} {
		folder := t.TempDir()
		if c.file != "" {
			testenv.Write(t, filepath.Join(folder, c.file), c.data)
		}
		for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
			t.Setenv(variable, folder)
		}
		t.Setenv("_NT_SYMBOL_PATH", strings.NewReplacer("$", folder, "URL", server.URL).Replace(c.symbolPath))
		resolver := symbol.NewResolver(t.Context(), symbol.Options{Download: true})
		info := resolver.Register(symbol.Spec{Path: `D:\game\win-x64.exe`, ID: parsed.ID(), Base: 0x7000000, Size: 0x5000}).Wait()
		resolver.Close()
		if _, err := os.Stat(filepath.Join(folder, c.store, place, "win-x64.pdb")); info.Status != profile.ModuleLoaded || c.store != "" && err != nil {
			t.Errorf("%s: %v (%s), and in the store: %v", name, info.Status, info.Reason, err)
		}
	}
}
