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

// A server has to deliver this much within each time-out.
const bytesPerTimeout = 100 << 10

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
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return ErrNotFound
	default:
		return fmt.Errorf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	progressed := func() {
		ticket.Done() // the server is delivering, so the next download may start
		stall.Reset(cmp.Or(c.timeout, math.MaxInt64))
	}
	err = atomicfile.Write(path, func(file *os.File) error { return c.save(response.Body, file, verify, progressed) })
	return cmp.Or(context.Cause(ctx), err)
}

func (c *Client) save(body io.Reader, file *os.File, verify func(string) bool, progressed func()) error {
	for size := int64(0); ; progressed() {
		n, err := io.CopyN(file, body, bytesPerTimeout)
		c.Received.Add(n)
		if size += n; size > cmp.Or(c.maxSize, maxSize) {
			return fmt.Errorf("the file is larger than %d bytes (DEBUGINFOD_MAXSIZE)", cmp.Or(c.maxSize, maxSize))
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

// maxSize keeps a server from filling the disk when the user has set no limit.
const maxSize = 32 << 30
