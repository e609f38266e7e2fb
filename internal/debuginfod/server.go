package debuginfod

import (
	"cmp"
	"strings"
	"sync"
	"time"
)

// maxSilentFiles is for how many files in a row a server may fail to answer before it counts as down.
const maxSilentFiles = 3

// A server is an address, and whether it is still worth asking. Goroutines may share it.
type server struct {
	url string

	mu          sync.Mutex
	down        error         // why it is not asked again, or nil
	silentFiles int           // since its last answer
	waited      time.Duration // in vain, since its last answer
}

// String leaves out a user name and password.
func (s *server) String() string {
	scheme, rest, _ := strings.Cut(s.url, "://")
	return scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:]
}

func (s *server) whyDown() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.down
}

func (s *server) giveUp(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = cmp.Or(s.down, cause)
}

func (s *server) noteAnswer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silentFiles = 0
	s.waited = 0
}

// addWait counts the time of a request without an answer, and returns the sum.
func (s *server) addWait(d time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waited += d
	return s.waited
}

// noteSilence counts a file for which no try got an answer.
func (s *server) noteSilence(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silentFiles++
	if s.silentFiles >= maxSilentFiles {
		s.down = cmp.Or(s.down, cause)
	}
}
