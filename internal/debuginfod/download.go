package debuginfod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/stackloom/stackloom/internal/atomicfile"
)

const (
	bytesPerTimeout = 100 << 10 // what a server has to deliver within each time-out
	defaultMaxSize  = 32 << 30  // keeps a server from filling the disk when the user has set no limit
)

// A statusError is an answer that is neither the file nor its absence.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("answered %d %s", int(s), http.StatusText(int(s)))
}

// downloadPatiently tries again if the server is in trouble, or breaks off.
func (c *Client) downloadPatiently(ctx context.Context, ticket *Ticket, server, resource, path string, verify func(string) bool) error {
	for left := c.retries; ; left-- {
		err := c.download(ctx, ticket, server, resource, path, verify)
		status, _ := errors.AsType[statusError](err)
		if left == 0 || status < http.StatusInternalServerError && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
	}
}

// download puts a verified file at path, atomically. A server that stalls or cannot be reached is not asked again.
func (c *Client) download(ctx context.Context, ticket *Ticket, server, resource, path string, verify func(string) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	giveUp := func(err error) {
		c.dead.LoadOrStore(server, err)
		cancel(err)
	}
	stall := time.AfterFunc(cmp.Or(c.timeout, math.MaxInt64), func() { giveUp(fmt.Errorf("no answer for %v", c.timeout)) })
	defer stall.Stop()
	defer time.AfterFunc(cmp.Or(c.maxTime, math.MaxInt64), func() { cancel(errors.New("took longer than DEBUGINFOD_MAXTIME")) }).Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+resource, nil)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a password
	}
	request.Header = c.headers.Clone()
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		giveUp(cmp.Or(context.Cause(ctx), failed.Err))
		return context.Cause(ctx)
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
		ticket.Done() // the server is delivering, so the next download may start
		stall.Reset(cmp.Or(c.timeout, math.MaxInt64))
	}
	err = atomicfile.Write(path, func(file *os.File) error { return c.save(response.Body, file, verify, progressed) })
	return cmp.Or(context.Cause(ctx), err)
}

func (c *Client) tooLarge() error {
	return fmt.Errorf("the file is larger than %d bytes (DEBUGINFOD_MAXSIZE)", c.maxSize)
}

// startsAsBinary ends an endless answer of something else at once, instead of at the size limit.
func startsAsBinary(file *os.File) bool {
	var start [4]byte
	_, _ = file.ReadAt(start[:], 0)
	return string(start[:]) == "\x7fELF" || string(start[:]) == "Micr"
}

func (c *Client) save(body io.Reader, file *os.File, verify func(string) bool, progressed func()) error {
	body, err := Unpacked(body)
	if err != nil {
		return err
	}
	for size := int64(0); ; progressed() {
		if size == bytesPerTimeout && !startsAsBinary(file) {
			return errors.New("it sent neither an ELF file nor a PDB")
		}
		n, err := io.CopyN(file, body, bytesPerTimeout)
		c.Received.Add(n)
		if size += n; size > c.maxSize {
			return c.tooLarge()
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if !verify(file.Name()) {
		return errors.New("it sent a file of another build")
	}
	return nil
}
