package locate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
)

// A wantedPDB is a PDB as symbol stores know it.
type wantedPDB struct {
	name string
	id   []byte
}

// fetchPDB gets a PDB that no folder holds as it is: by a store's pointer, from its
// compressed form, or from a server. It returns fs.ErrNotExist if there is none.
func (f *Finder) fetchPDB(wanted wantedPDB) (string, error) {
	if len(wanted.id) == 0 || !filepath.IsLocal(wanted.name) || wanted.name == "." {
		return "", fs.ErrNotExist
	}
	path, storeErr := wanted.fromStores(f.symbolPath())
	if path != "" {
		return path, nil
	}
	path, serverErr := f.downloadPDB(wanted)
	if path != "" {
		return path, nil
	}
	return "", cmp.Or(storeErr, serverErr, fs.ErrNotExist)
}

// unlessAbsent drops an error that says only that a place does not have the file.
func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, debuginfod.ErrNotFound) {
		return nil
	}
	return err
}

// fromStores returns "" and the first failure, if any, when no store has the file.
func (w wantedPDB) fromStores(places symbolPath) (path string, failure error) {
	for _, store := range places.folders {
		stored := w.in(store)
		if target := followPointer(filepath.Dir(stored)); w.isAt(target) {
			return target, nil
		}
		if places.defaultStore == "" {
			continue
		}
		target := w.in(places.defaultStore)
		err := w.unpack(compressedName(stored), target)
		if err == nil {
			return target, nil
		}
		failure = cmp.Or(failure, unlessAbsent(err))
	}
	return "", failure
}

// downloadPDB is fromStores for servers. Those that lack the plain file are then asked for the compressed one.
func (f *Finder) downloadPDB(wanted wantedPDB) (path string, failure error) {
	servers := f.symbolPath().servers
	for _, file := range []string{wanted.name, compressedName(wanted.name)} {
		resource := "/" + url.PathEscape(wanted.name) + "/" + pdb.Key(wanted.id) + "/" + url.PathEscape(file)
		var lacking []symbolServer
		for _, server := range servers {
			target := wanted.in(server.store)
			err := server.client.FetchTo(f.ctx, server.client.JoinUrgently(), resource, target, wanted.isAt)
			if err == nil {
				return target, nil
			}
			failure = cmp.Or(failure, unlessAbsent(err))
			if errors.Is(err, debuginfod.ErrNotFound) || errors.Is(err, debuginfod.ErrForbidden) {
				lacking = append(lacking, server)
			}
		}
		servers = lacking
	}
	return "", failure
}

// in returns its path in a store. One with an index2.txt has two tiers.
func (w wantedPDB) in(store string) string {
	if _, err := os.Stat(filepath.Join(store, "index2.txt")); err == nil {
		return pathname.Under(store, twoTierStorePath(w.name, pdb.Key(w.id)))
	}
	return pathname.Under(store, storePath(w.name, pdb.Key(w.id)))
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
	const longestPath = 32 << 10
	file, _, err := mem.Open(filepath.Join(folder, "file.ptr"))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, longestPath))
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
		err = atomicfile.Write(target, func(file *os.File) error { return w.copyAndVerify(file, plain) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", compressed, err)
	}
	return nil
}

func (w wantedPDB) copyAndVerify(to *os.File, from io.Reader) error {
	if _, err := io.Copy(to, from); err != nil {
		return err
	}
	if !w.isAt(to.Name()) {
		return errors.New("it is of another build")
	}
	return nil
}
