package symbol

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
)

// A symbolPath is the folders, symbol stores and symbol servers that the user has named.
type symbolPath struct {
	folders  []string
	servers  []symbolServer
	fallback string // the store for what has no other; empty without a cache folder
}

type symbolServer struct {
	client *debuginfod.Client
	store  string // where its files go
}

// readSymbolPath takes the syntax of Microsoft's debuggers, as in "C:\symbols;srv*C:\cache*https://server".
func (f *finder) readSymbolPath() (p symbolPath) {
	if base, err := os.UserCacheDir(); err == nil {
		p.fallback = filepath.Join(base, "stackloom-symbols")
	}
	var cache, earlier string // stores further left
	for _, entry := range append(slices.Clone(f.Paths), strings.Split(os.Getenv("_NT_SYMBOL_PATH"), ";")...) {
		chain, own := strings.Split(strings.TrimSpace(entry), "*"), ""
		switch keyword := strings.ToLower(chain[0]); {
		case len(chain) == 1:
		case keyword == "cache":
			chain, cache = chain[1:], chain[1]
		case keyword == "srv":
			chain = chain[1:]
		case keyword == "symsrv":
			chain = chain[2:] // after the name of a DLL
		}
		for _, part := range chain {
			if !strings.Contains(part, "://") {
				if own = cmp.Or(own, part); part != "" {
					p.folders = append(p.folders, part)
				}
			} else if store := cmp.Or(own, cache, earlier, p.fallback); f.Download && store != "" {
				p.servers, earlier = append(p.servers, symbolServer{debuginfod.ForServers([]string{part}), store}), store
			}
		}
	}
	return p
}

// A wantedPDB is a PDB as symbol stores know it.
type wantedPDB struct {
	name string
	id   []byte
}

// in returns its path in a store. One with an index2.txt has a further tier.
func (w wantedPDB) in(store string) string {
	place := path.Join(w.name, pdb.Key(w.id), w.name)
	if _, err := os.Stat(filepath.Join(store, "index2.txt")); err == nil {
		place = path.Join(w.name[:min(len(w.name), 2)], place)
	}
	return pathname.Under(store, place)
}

func (w wantedPDB) isAt(path string) bool {
	region, err := mem.MapPath(path)
	if err != nil {
		return false
	}
	defer region.Close()
	file, err := pdb.Open(region.Data)
	return err == nil && file.Matches(w.id)
}

// compressedName turns a.pdb into a.pd_.
func compressedName(name string) string { return name[:len(name)-1] + "_" }

// followPointer returns where a store's file.ptr says that the file is.
func followPointer(folder string) string {
	file, _, err := mem.Open(filepath.Join(folder, "file.ptr"))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 32<<10))
	return strings.TrimPrefix(strings.TrimSpace(string(text)), "PATH:")
}

// unpack makes sure that target holds what a store has in compressed form.
func (w wantedPDB) unpack(compressed, target string) error {
	source, _, err := mem.Open(compressed)
	if err != nil {
		return fs.ErrNotExist
	}
	defer source.Close()
	if w.isAt(target) {
		return nil
	}
	plain, err := debuginfod.Unpacked(source)
	if err == nil {
		err = atomicfile.Write(target, func(file *os.File) error {
			if _, err := io.Copy(file, plain); err != nil || w.isAt(file.Name()) {
				return err
			}
			return errors.New("it is of another build")
		})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", compressed, err)
	}
	return nil
}

// downloadPDB gets a PDB that no folder holds as it is: by a store's pointer, from its
// compressed form, or from a server. It returns fs.ErrNotExist if there is none.
func (f *finder) downloadPDB(name string, id []byte) (string, error) {
	if len(id) == 0 || !filepath.IsLocal(name) || name == "." {
		return "", fs.ErrNotExist
	}
	p, wanted := f.symbolPath(), wantedPDB{name, id}
	var failure error
	succeeded := func(err error) bool {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, debuginfod.ErrNotFound) {
			failure = cmp.Or(failure, err)
		}
		return err == nil
	}
	for _, store := range p.folders {
		if target := followPointer(filepath.Dir(wanted.in(store))); wanted.isAt(target) {
			return target, nil
		}
		if target := wanted.in(p.fallback); p.fallback != "" && succeeded(wanted.unpack(compressedName(wanted.in(store)), target)) {
			return target, nil
		}
	}
	servers := p.servers
	for _, file := range []string{name, compressedName(name)} {
		var lacking []symbolServer
		for _, s := range servers {
			resource, target := "/"+url.PathEscape(name)+"/"+pdb.Key(id)+"/"+url.PathEscape(file), wanted.in(s.store)
			err := s.client.FetchTo(f.ctx, s.client.Join(true), resource, target, wanted.isAt)
			if succeeded(err) {
				return target, nil
			}
			if errors.Is(err, debuginfod.ErrNotFound) || errors.Is(err, debuginfod.ErrForbidden) {
				lacking = append(lacking, s)
			}
		}
		servers = lacking
	}
	return "", cmp.Or(failure, fs.ErrNotExist)
}
