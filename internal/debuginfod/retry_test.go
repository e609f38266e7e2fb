package debuginfod

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// A flakyServer resets the connection of each request that resets chooses by its number, from 1.
type flakyServer struct {
	resets     func(request int32) bool
	afterStart bool // of the file
	requests   atomic.Int32
}

func (s *flakyServer) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Connection", "close") // on a reused connection, net/http would try again by itself
	w.Header().Set("Content-Length", "10")
	if !s.resets(s.requests.Add(1)) {
		_, _ = w.Write(make([]byte, 10))
		return
	}
	control := http.NewResponseController(w)
	if s.afterStart {
		_, _ = w.Write(make([]byte, 5))
		_ = control.Flush()
	}
	connection, _, _ := control.Hijack()
	if tcp, ok := connection.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
		_ = tcp.Close()
	}
}

// fetchTen returns how many of ten files arrive.
func fetchTen(t *testing.T, handler http.Handler) (arrived int) {
	server := httptest.NewServer(handler)
	defer server.Close()
	client := ForServers([]string{server.URL})
	for range 10 {
		err := client.FetchTo(t.Context(), client.JoinUrgently(), "/a", filepath.Join(t.TempDir(), "a"), exists)
		if err == nil {
			arrived++
		} else if errors.Is(err, ErrNotFound) {
			t.Error("a failure would be cached as a missing file")
		}
	}
	return arrived
}

func TestResetConnections(t *testing.T) {
	always := func(int32) bool { return true }
	twoInThree := func(n int32) bool { return n%3 != 0 }
	for name, c := range map[string]struct {
		server   *flakyServer
		limit    string
		arrived  int
		requests int32
	}{
		"once":                   {&flakyServer{resets: func(n int32) bool { return n == 1 }}, "", 10, 11},
		"twice for each file":    {&flakyServer{resets: twoInThree}, "", 10, 30},
		"in the middle of files": {&flakyServer{resets: twoInThree, afterStart: true}, "", 10, 30},
		"all tries of one file":  {&flakyServer{resets: func(n int32) bool { return n <= 3 }}, "", 9, 12},
		"now and then, no retry": {&flakyServer{resets: func(n int32) bool { return n%2 == 0 }}, "0", 5, 10},
		"always":                 {&flakyServer{resets: always}, "", 0, 3 * maxSilentFiles},
	} {
		t.Setenv("DEBUGINFOD_RETRY_LIMIT", c.limit)
		arrived := fetchTen(t, c.server)
		if requests := c.server.requests.Load(); arrived != c.arrived || requests != c.requests {
			t.Errorf("%s: %d files in %d requests, want %d in %d", name, arrived, requests, c.arrived, c.requests)
		}
	}
}

func TestAStalledServerIsAskedOnce(t *testing.T) {
	t.Setenv("DEBUGINFOD_TIMEOUT", "1")
	var requests atomic.Int32
	arrived := fetchTen(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	}))
	if arrived != 0 || requests.Load() > 1 {
		t.Errorf("%d files in %d requests", arrived, requests.Load())
	}
}
