package kernel

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/stackloom/stackloom/internal/cache"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/memo"
	"github.com/stackloom/stackloom/kallsyms"
)

// Lists reads each symbol list once. Goroutines may share it.
type Lists struct {
	chosen string // by the user
	cache  cache.Cache
	loaded memo.Map[string, *kallsyms.Map]
}

// NewLists returns lists that come from the chosen file or, if that is "", from this machine.
func NewLists(chosen, cacheFolder string) *Lists {
	return &Lists{chosen: chosen, cache: cache.Cache{Dir: cacheFolder}}
}

func (l *Lists) load(path string) (*kallsyms.Map, error) {
	return l.loaded.Get(path, func() (*kallsyms.Map, error) { return l.read(path) })
}

func (l *Lists) read(path string) (*kallsyms.Map, error) {
	file, info, err := mem.Open(path)
	if err != nil {
		return nil, &locate.Problem{Reason: err.Error(), Remedy: remedyList}
	}
	defer file.Close()
	key, cacheable := l.identify(path, info)
	if region := l.cache.Open(key); region != nil {
		defer region.Close()
		symbols := new(kallsyms.Map)
		if symbols.UnmarshalBinary(region.Data) == nil {
			return symbols, nil
		}
	}
	symbols, err := parse(file, info.Size())
	if err == nil && cacheable && l.cache.Wants(key) {
		l.cache.Store(key, func(w io.Writer) error {
			data, _ := symbols.MarshalBinary() // it cannot fail
			_, err := w.Write(data)
			return err
		})
	}
	return symbols, err
}

// identify returns a key that changes with a list of this machine. One that the user chose could change unnoticed.
func (l *Lists) identify(path string, info fs.FileInfo) (key [32]byte, cacheable bool) {
	switch path {
	case l.chosen:
		return key, false
	case runningList:
		boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
		if err != nil {
			return key, false
		}
		return sha256.Sum256(fmt.Append(boot, host.KernelModules(), os.Geteuid())), true
	}
	return sha256.Sum256(fmt.Appendln(nil, path, info.Size(), info.ModTime().UnixNano())), true
}

func parse(file *os.File, size int64) (*kallsyms.Map, error) {
	text, err := mem.Map(file, 0, size)
	if err == nil && size == 0 { // as files under /proc claim
		text.Data, err = io.ReadAll(file)
	}
	if err != nil {
		return nil, &locate.Problem{Reason: err.Error(), Remedy: remedyList}
	}
	defer text.Close()
	symbols := kallsyms.Parse(text.Data)
	switch {
	case symbols.Hidden():
		return nil, &locate.Problem{Reason: "all addresses in " + file.Name() + " are zero", Remedy: remedyHidden}
	case symbols.Len() == 0:
		return nil, &locate.Problem{Reason: file.Name() + " lists no kernel symbols", Remedy: remedyList}
	default:
		return symbols, nil
	}
}
