package debuginfod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/object"
)

const (
	bytesPerTimeout = 100 << 10 // what a server has to deliver within each time-out
	defaultMaxSize  = 32 << 30  // keeps a server from filling the disk when the user has set no limit

	// A server to which connecting takes this long and fails is not asked again, or it would hold up every module.
	slowFailure = 2 * time.Second
)

// A statusError is an answer that is neither the file nor its absence.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("answered %d %s", int(s), http.StatusText(int(s)))
}

// A silenceError is a request that got no answer at all, as when the connection was refused or reset.
type silenceError struct{ error }

// A wanted is a file to download.
type wanted struct {
	ticket         *Ticket
	resource, path string
	verify         Verifier
}

// downloadPatiently tries again, as elfutils does, if the connection fails or the server is in trouble.
func (c *Client) downloadPatiently(ctx context.Context, s *server, file wanted) error {
	for left := c.retries; ; left-- {
		if err := s.whyDown(); err != nil {
			return err
		}
		err := c.download(ctx, s, file)
		if left > 0 && mayPass(err) {
			continue
		}
		if _, silent := errors.AsType[silenceError](err); silent {
			s.noteSilence(err)
		}
		return err
	}
}

// mayPass reports whether another try could end otherwise.
func mayPass(err error) bool {
	status, _ := errors.AsType[statusError](err)
	_, silent := errors.AsType[silenceError](err)
	_, brokenOff := errors.AsType[*net.OpError](err)
	return silent || brokenOff || errors.Is(err, io.ErrUnexpectedEOF) || status >= http.StatusInternalServerError
}

// download puts a verified file at its path, atomically. A server that stalls is not asked again.
func (c *Client) download(ctx context.Context, s *server, file wanted) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := cmp.Or(c.timeout, math.MaxInt64)
	stall := time.AfterFunc(patience, func() {
		err := fmt.Errorf("no answer for %v", c.timeout)
		s.giveUp(err)
		cancel(err)
	})
	defer stall.Stop()
	overrun := time.AfterFunc(cmp.Or(c.maxTime, math.MaxInt64), func() {
		cancel(errors.New("took longer than DEBUGINFOD_MAXTIME"))
	})
	defer overrun.Stop()

	response, err := c.ask(ctx, s, file.resource)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case response.StatusCode != http.StatusOK:
		return statusError(response.StatusCode)
	case max(response.ContentLength, number(response.Header.Get("X-Debuginfod-Size"), 0)) > c.maxSize:
		return c.tooLarge()
	}
	progressed := func() {
		file.ticket.Done() // the server is delivering, so the next download may start
		stall.Reset(patience)
	}
	err = atomicfile.Write(file.path, func(to *os.File) error {
		return c.save(response.Body, to, file.verify, progressed)
	})
	return cmp.Or(context.Cause(ctx), err)
}

// ask sends a request. Its errors lack the URL, which may hold a password.
func (c *Client) ask(ctx context.Context, s *server, resource string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+resource, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header = c.headers.Clone()
	started := time.Now()
	response, err := c.http.Do(request)
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		s.noteAnswer()
		return response, nil
	}
	cause := cmp.Or(context.Cause(ctx), failed.Err)
	waited := time.Since(started)
	operation, _ := errors.AsType[*net.OpError](err)
	isUnreachable := operation != nil && operation.Op == "dial" && waited > slowFailure
	if ctx.Err() != nil || failed.Timeout() || isUnreachable || s.addWait(waited) > cmp.Or(c.timeout, math.MaxInt64) {
		s.giveUp(cause)
		return nil, cause
	}
	return nil, silenceError{cause}
}

func (c *Client) tooLarge() error {
	return fmt.Errorf("the file is larger than %d bytes (DEBUGINFOD_MAXSIZE)", c.maxSize)
}

// startsAsBinary ends an endless answer of something else at once, instead of at the size limit.
func startsAsBinary(file *os.File) bool {
	var start [4]byte
	_, _ = file.ReadAt(start[:], 0)
	isPDB := string(start[:]) == "Micr"
	return isPDB || object.HasMagic(start[:])
}

func (c *Client) save(body io.Reader, file *os.File, verify Verifier, progressed func()) error {
	body, err := Unpacked(body)
	if err != nil {
		return err
	}
	var size int64
	for {
		if size == bytesPerTimeout && !startsAsBinary(file) {
			return errors.New("it sent neither an ELF file nor a PDB")
		}
		n, err := io.CopyN(file, body, bytesPerTimeout)
		c.Received.Add(n)
		size += n
		if size > c.maxSize {
			return c.tooLarge()
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		progressed()
	}
	if !verify(file.Name()) {
		return errors.New("it sent a file of another build")
	}
	return nil
}
