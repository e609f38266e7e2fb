package symbol

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/mem"
)

// A symbolPath is the folders, symbol stores and symbol servers that the user has named.
type symbolPath struct {
	folders   []string
	downloads string             // the store that they go to
	servers   *debuginfod.Client // nil without any
}

// readSymbolPath takes the syntax of Microsoft's debuggers, as in "C:\symbols;srv*C:\cache*https://server".
func (f *finder) readSymbolPath() (p symbolPath) {
	var urls []string
	for _, entry := range append(slices.Clone(f.Paths), strings.Split(os.Getenv("_NT_SYMBOL_PATH"), ";")...) {
		parts := strings.Split(strings.TrimSpace(entry), "*")
		keywords := map[string]int{"srv": 1, "cache": 1, "symsrv": 2}[strings.ToLower(parts[0])]
		for _, part := range parts[min(keywords, len(parts)-1):] {
			if strings.Contains(part, "://") {
				urls = append(urls, part)
			} else if part != "" {
				if p.folders = append(p.folders, part); keywords > 0 && len(parts) > keywords+1 || strings.EqualFold(parts[0], "cache") {
					p.downloads = cmp.Or(p.downloads, part)
				}
			}
		}
	}
	if base, err := os.UserCacheDir(); p.downloads == "" && err == nil && urls != nil {
		p.downloads = filepath.Join(base, "stackloom-symbols")
	}
	if f.Download && p.downloads != "" {
		p.servers = debuginfod.ForServers(urls)
	}
	return p
}

// downloadPDB returns fs.ErrNotExist if no server has the file.
func (f *finder) downloadPDB(name string, id []byte) (string, error) {
	p := f.symbolPath()
	if p.servers == nil || len(id) == 0 || !filepath.IsLocal(name) || name == "." {
		return "", fs.ErrNotExist
	}
	key, escaped := pdb.Key(id), url.PathEscape(name)
	path := filepath.Join(p.downloads, name, key, name)
	err := p.servers.FetchTo(f.ctx, p.servers.Join(true), "/"+escaped+"/"+key+"/"+escaped, path, func(path string) bool {
		region, err := mem.MapPath(path)
		if err != nil {
			return false
		}
		defer region.Close()
		file, err := pdb.Open(region.Data)
		return err == nil && file.Matches(id)
	})
	if errors.Is(err, debuginfod.ErrNotFound) {
		err = fs.ErrNotExist
	}
	return path, err
}
