//go:build linux && amd64

package e2e

import (
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

func TestDebianDebuginfod(t *testing.T) {
	l := newPerfLab(t, "debuginfod", "debuginfod-find", "unshare", "ip")
	l.needs("unshare -rn true")
	l.sh("mkdir served; gcc -O2 -g inlines.c -o served/app; objcopy --strip-all served/app app")
	l.record("-N ./app")
	id := hex.EncodeToString(testenv.Load(t, l.path("app")).ID)
	// The server listens on every interface, so it gets a network of its own that has only loopback.
	l.write("serve", `ip link set lo up
		debuginfod -p 8002 -d :memory: -F served 2>log & trap "kill $!" EXIT
		export DEBUGINFOD_URLS=http://127.0.0.1:8002
		for try in {1..200}; do
			rm -rf probe
			DEBUGINFOD_CACHE_PATH=probe debuginfod-find debuginfo `+id+` >&2 && break
			sleep 0.1
		done
		stackloom export --weight samples
		rm app
		stackloom export --weight samples >without-binary`)
	l.expect(parseFolded(l.sh("unshare -rn bash -e serve")), `;spin$`, `;main;outer;wrapper;middle;inner;spin$`)
	l.expect(parseFolded(l.sh("cat without-binary")), `;spin$`, `;main;outer;wrapper;middle;inner;spin$`)
	l.sh("cmp served/app .cache/debuginfod_client/%s/debuginfo", id)
}

// strippedModules writes a recording of three stripped programs, and returns their ids from the most sampled down.
func (l *lab) strippedModules() (ids []string) {
	r := perftest.New()
	for i, samples := range []int{2, 30, 9} {
		l.sh("gcc -O2 -g -DPADDING=%d inlines.c -o full%d; objcopy --strip-debug full%[2]d app%[2]d", 100*(i+1), i)
		p := testenv.Load(l, l.path(fmt.Sprint("app", i)))
		r.BuildIDs[p.Path] = p.ID
		ids = append(ids, hex.EncodeToString(p.ID))
		r.Mmap(0, int32(i+1), p.Start, p.Size, p.Offset, p.Path)
		for range samples {
			r.Sample(1, int32(i+1), p.At("middle")+8)
		}
	}
	testenv.Write(l, l.path("perf.data"), r.File())
	return []string{ids[1], ids[2], ids[0]}
}

// serve starts a server, and returns its URL and what lists the ids asked for so far.
func (l *lab) serve(answer http.HandlerFunc) (url string, asked func() []string) {
	var mu sync.Mutex
	var ids []string
	mux := http.NewServeMux()
	mux.HandleFunc("/buildid/{id}/debuginfo", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		ids = append(ids, r.PathValue("id"))
		mu.Unlock()
		answer(w, r)
	})
	server := httptest.NewServer(mux)
	l.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(ids)
	}
}

func TestServersThatFail(t *testing.T) {
	l := newLab(t, "gcc")
	ids := l.strippedModules()
	report := func(urls string) string { return l.sh("DEBUGINFOD_URLS='%s' stackloom report", urls) }
	stalling, asked := l.serve(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	said := l.sh("DEBUGINFOD_URLS=%s DEBUGINFOD_TIMEOUT=2 stackloom report", stalling)
	l.contains(said, " middle\n", "no answer for 2s")
	if !slices.Equal(asked(), ids[:1]) {
		t.Errorf("a server that stalls was asked for %v, want only the hottest of %v", asked(), ids)
	}

	lying, _ := l.serve(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, testenv.Fixture("shapes.debug"))
	})
	l.contains(report(lying), " middle\n", "another build")
	if left := l.sh("find .cache/debuginfod_client -type f"); left != "" {
		t.Errorf("a wrong file was kept: %s", left)
	}

	closed, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	l.contains(report("http://user:secret@"+closed.Addr().String()), "http://"+closed.Addr().String()+": ")

	empty, asked := l.serve(http.NotFound)
	report(empty) // the second run remembers that the server has nothing
	if report(empty) == "" || !slices.Equal(asked(), ids) {
		t.Errorf("asked for %v, want each of %v once, in that order", asked(), ids)
	}
}

func TestTheViewerOpensWhileSymbolsStillLoad(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.strippedModules()
	proceed := make(chan struct{})
	url, _ := l.serve(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
		http.NotFound(w, r)
	})
	v := l.view("view", "DEBUGINFOD_URLS="+url)
	v.run("location.hash = '#tab=functions'")
	v.shows("Names are still loading", "[app1]")
	close(proceed)
	v.shows("middle")
}
