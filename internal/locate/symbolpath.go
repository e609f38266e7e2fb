package locate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/debuginfod"
)

// A symbolPath is the folders, symbol stores and symbol servers that the user has named.
type symbolPath struct {
	folders      []string
	servers      []symbolServer
	defaultStore string // for what has no other; empty without a cache folder
}

type symbolServer struct {
	client *debuginfod.Client
	store  string // where its files go
}

// readSymbolPath takes the syntax of Microsoft's debuggers, as in "C:\symbols;srv*C:\cache*https://server".
func (f *Finder) readSymbolPath() symbolPath {
	var parser symbolPathParser
	if base, err := os.UserCacheDir(); err == nil {
		parser.defaultStore = filepath.Join(base, "stackloom-symbols")
	}
	for _, entry := range slices.Concat(f.options.Paths, strings.Split(os.Getenv("_NT_SYMBOL_PATH"), ";")) {
		parser.addEntry(entry)
	}
	if !f.options.Download {
		parser.servers = nil
	}
	return parser.symbolPath
}

// A symbolPathParser reads entries from left to right.
type symbolPathParser struct {
	symbolPath
	cache     string // of the last entry that began with "cache*"
	lastStore string // of the last server
}

// addEntry reads a chain of folders and servers. A server's files go to the first folder of its chain.
func (p *symbolPathParser) addEntry(entry string) {
	var ownStore string
	for _, part := range p.readKeyword(strings.Split(strings.TrimSpace(entry), "*")) {
		switch {
		case strings.Contains(part, "://"):
			p.addServer(part, cmp.Or(ownStore, p.cache, p.lastStore, p.defaultStore))
		case part != "":
			ownStore = cmp.Or(ownStore, part)
			p.folders = append(p.folders, part)
		}
	}
}

// readKeyword returns the rest of the chain.
func (p *symbolPathParser) readKeyword(chain []string) []string {
	if len(chain) == 1 {
		return chain
	}
	switch strings.ToLower(chain[0]) {
	case "cache":
		p.cache = chain[1]
		return chain[1:]
	case "srv":
		return chain[1:]
	case "symsrv":
		return chain[2:] // after the name of a DLL
	}
	return chain
}

func (p *symbolPathParser) addServer(url, store string) {
	if store != "" {
		p.servers = append(p.servers, symbolServer{client: debuginfod.ForServers([]string{url}), store: store})
		p.lastStore = store
	}
}
