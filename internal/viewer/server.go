// Package viewer serves a profile to a page in the browser. The page only draws; all aggregation is here.
package viewer

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

//go:embed page
var page embed.FS

// Options adjusts what is shown.
type Options struct {
	Baseline      *profile.Profile // to compare with, or nil
	BaselineTitle string
	Count         bool              // weigh samples as 1
	Provisional   bool              // some names are missing, and the page should expect another profile
	Given         profile.Transform // from the command line; the page adds to it
	Command       Command
	Sources       source.Options
	Binaries      reopen.Options
}

// A Server listens on loopback. Its owner closes it.
type Server struct {
	URL string

	http     http.Server
	title    string
	progress atomic.Pointer[string]
	shown    atomic.Pointer[shownProfile]
}

// Listen starts serving, with nothing to show yet. Port 0 is any.
func Listen(ctx context.Context, port uint16, title string) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	s := &Server{URL: fmt.Sprintf("http://%s/%s/", listener.Addr(), token), title: title}
	s.Progress("")
	files, _ := fs.Sub(page, "page")
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /api/progress", s.tellProgress)
	mux.HandleFunc("GET /api/{question}", s.answer)
	s.http.ReadHeaderTimeout = time.Minute
	s.http.Handler = guard(token, mux)
	go func() { _ = s.http.Serve(listener) }() // it ends when closed
	return s, nil
}

// guard keeps out other users, by the token, and other sites, by the host name.
// Any port will do, as ssh may forward it.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.Host)
		given, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		isLoopback := slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host)
		hasToken := subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
		if !isLoopback || !hasToken {
			http.Error(w, "Use the address that stackloom printed.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		http.StripPrefix("/"+token, next).ServeHTTP(w, r)
	})
}

// Progress sets what the page says while it waits.
func (s *Server) Progress(text string) { s.progress.Store(&text) }

// Show hands over a profile, in place of any earlier one.
func (s *Server) Show(p *profile.Profile, options Options) {
	v := prepare(p, s.title, options)
	s.shown.Store(v)
	go v.warmUp()
	if v.other != nil {
		go v.other.warmUp()
	}
}

// prepare makes a profile ready for questions, and its baseline too.
func prepare(p *profile.Profile, title string, options Options) *shownProfile {
	differences := newComparer(options.Baseline, p, options)
	if options.Baseline != nil {
		note := profile.UnevenInlining(options.Baseline, p)
		options.Baseline, p = profile.Match(options.Baseline, p)
		if note != "" {
			p.Warnings = slices.Concat(p.Warnings, []string{note})
		}
	}
	v := newShownProfile(p, title, options)
	if options.Baseline != nil {
		v.other = newShownProfile(options.Baseline, options.BaselineTitle, options)
		v.other.other = v
		v.other.isBefore = true
		v.catalogue().assignIDsBeside(v.other.catalogue())
		v.other.catalogue().assignIDsBeside(v.catalogue())
		v.comparer = differences
		v.other.comparer = differences
	}
	return v
}

// Close stops the server.
func (s *Server) Close() { _ = s.http.Close() }

// questions has what the page can ask for at api/NAME.
var questions = map[string]func(*shownProfile, *query) any{
	"overview":     (*shownProfile).overview,
	"activity":     (*shownProfile).activity,
	"spannames":    (*shownProfile).spanNames,
	"spanlist":     (*shownProfile).spanList,
	"spanlanes":    (*shownProfile).spanLanes,
	"spanchoice":   (*shownProfile).spanChoice,
	"call":         (*shownProfile).call,
	"chart":        (*shownProfile).chart,
	"flame":        (*shownProfile).flame,
	"tree":         (*shownProfile).callTree,
	"hottest":      (*shownProfile).hottestPath,
	"changes":      (*shownProfile).changeTable,
	"functions":    (*shownProfile).functions,
	"function":     (*shownProfile).function,
	"instructions": (*shownProfile).instructions,
	"trail":        (*shownProfile).describeTrail,
}

func (s *Server) tellProgress(w http.ResponseWriter, _ *http.Request) {
	stage := "done"
	if v := s.shown.Load(); v == nil {
		stage = "reading"
	} else if v.Provisional {
		stage = "naming"
	}
	reply(w, object{"stage": stage, "text": s.progress.Load()})
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	v := s.shown.Load()
	if v == nil || questions[r.PathValue("question")] == nil {
		http.NotFound(w, r)
		return
	}
	if v.other != nil && r.URL.Query().Get("side") == "before" {
		v = v.other
	}
	err := workers.Guard(func() error { // or net/http would keep a panic to itself
		reply(w, v.ask(r.PathValue("question"), r.URL.Query()))
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func reply(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the page may have moved on
}

// An object is one of JSON.
type object = map[string]any
