// Package debuginfod downloads binaries and debug files, and PDBs by the same means. It follows the
// conventions of elfutils' debuginfod-client-config(7), and shares that client's cache.
package debuginfod

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// A Kind is what is asked for.
type Kind string

// The kinds of file.
const (
	Executable Kind = "executable"
	DebugInfo  Kind = "debuginfo"
)

// ErrNotFound reports that every server answered, and none has the file.
var ErrNotFound = errors.New("no server has it")

// ErrForbidden matches the answer 403. Stores such as S3 give it for a missing file too, so it proves nothing.
var ErrForbidden error = statusError(http.StatusForbidden)

// A Client asks the servers in turn. Goroutines may share it.
type Client struct {
	Queue
	// Received counts the bytes downloaded so far.
	Received atomic.Int64

	servers          []*server
	cache            string
	timeout, maxTime time.Duration // 0 is none
	maxSize, retries int64
	headers          http.Header
	http             *http.Client
}

func number(text string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return max(n, 0)
	}
	return otherwise
}

func seconds(text string, otherwise int64) time.Duration {
	return time.Duration(min(number(text, otherwise), math.MaxInt32)) * time.Second
}

// ForServers returns a client without a cache of its own, or nil if there are no servers.
func ForServers(servers []string) *Client {
	c := &Client{
		timeout: seconds(os.Getenv("DEBUGINFOD_TIMEOUT"), 90),
		maxTime: seconds(os.Getenv("DEBUGINFOD_MAXTIME"), 0),
		maxSize: cmp.Or(number(os.Getenv("DEBUGINFOD_MAXSIZE"), 0), defaultMaxSize),
		retries: number(os.Getenv("DEBUGINFOD_RETRY_LIMIT"), 2),
		headers: http.Header{"User-Agent": {"stackloom"}},
		http:    &http.Client{Transport: transport{}},
	}
	for _, address := range servers {
		if !strings.Contains(address, "://") {
			address = "http://" + address
		}
		c.servers = append(c.servers, &server{url: strings.TrimRight(address, "/")})
	}
	if c.servers == nil {
		return nil
	}
	return c
}

// FromEnvironment returns nil unless DEBUGINFOD_URLS names a server.
func FromEnvironment() *Client {
	isSignaturePolicy := func(word string) bool { return strings.HasPrefix(word, "ima:") }
	c := ForServers(slices.DeleteFunc(strings.Fields(os.Getenv("DEBUGINFOD_URLS")), isSignaturePolicy))
	if c == nil {
		return nil
	}
	home, _ := os.UserHomeDir()
	c.cache = filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "debuginfod_client")
	if old := filepath.Join(home, ".debuginfod_client_cache"); exists(old) {
		c.cache = old
	}
	c.cache = cmp.Or(os.Getenv("DEBUGINFOD_CACHE_PATH"), c.cache)
	headers, _ := os.ReadFile(os.Getenv("DEBUGINFOD_HEADERS_FILE"))
	for line := range strings.Lines(string(headers)) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			c.headers.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return c
}

// transport serves file:// URLs too, but not as the target of a redirect.
type transport struct{}

func (transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "file" && request.Response == nil {
		return http.NewFileTransport(http.Dir("/")).RoundTrip(request)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// path returns where the cache has a file, or would have it.
func (c *Client) path(id []byte, kind Kind) string {
	return filepath.Join(c.cache, hex.EncodeToString(id), string(kind))
}

// A Verifier reports whether the file at a path is the one that is wanted.
type Verifier func(path string) bool

// Fetch returns the path of a file that verify accepts, downloading it when the ticket's turn comes.
func (c *Client) Fetch(ctx context.Context, ticket *Ticket, id []byte, kind Kind, verify Verifier) (string, error) {
	path := c.path(id, kind)
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && time.Since(info.ModTime()) < c.missLifetime() {
		ticket.Done()
		return "", ErrNotFound
	}
	err := c.FetchTo(ctx, ticket, fmt.Sprintf("/buildid/%x/%s", id, kind), path, verify)
	if errors.Is(err, ErrNotFound) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.Remove(path)
		_ = os.WriteFile(path, nil, 0o600) // an empty file stands for a miss
	}
	return path, err
}

// FetchTo makes sure that the file at path is one that verify accepts, asking each server for a resource if need be.
func (c *Client) FetchTo(ctx context.Context, ticket *Ticket, resource, path string, verify Verifier) error {
	defer ticket.Done()
	if verify(path) {
		return nil
	}
	if err := ticket.wait(ctx); err != nil {
		return err
	}
	var failure error
	for _, s := range c.servers {
		err := c.downloadPatiently(ctx, s, wanted{ticket, resource, path, verify})
		if err == nil {
			return nil
		}
		if !errors.Is(err, ErrNotFound) {
			failure = cmp.Or(failure, fmt.Errorf("%s: %w", s, err))
		}
	}
	return cmp.Or(failure, ErrNotFound)
}

func (c *Client) missLifetime() time.Duration {
	setting, _ := os.ReadFile(filepath.Join(c.cache, "cache_miss_s"))
	return seconds(string(setting), 600)
}
