package debuginfod

import (
	"bytes"
	"compress/flate"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
)

func TestAnswersThatGoWrong(t *testing.T) {
	t.Setenv("DEBUGINFOD_MAXSIZE", "1000000")
	t.Setenv("DEBUGINFOD_TIMEOUT", "99999999999999")
	t.Setenv("DEBUGINFOD_RETRY_LIMIT", "")
	endless := func(start string) func(http.ResponseWriter, int32) {
		return func(w http.ResponseWriter, _ int32) {
			_, _ = io.Copy(w, io.MultiReader(strings.NewReader(start), rand.Reader))
		}
	}
	status := func(code int) func(http.ResponseWriter, int32) {
		return func(w http.ResponseWriter, _ int32) { w.WriteHeader(code) }
	}
	announceLarge := func(w http.ResponseWriter, _ int32) { w.Header().Set("Content-Length", "1000001") }
	cutOffOnce := func(w http.ResponseWriter, try int32) {
		w.Header().Set("Content-Length", "10")
		_, _ = w.Write(make([]byte, 5*try))
	}
	for name, c := range map[string]struct {
		answer   func(w http.ResponseWriter, try int32)
		want     string
		requests int32
	}{
		"endless":            {endless("\x7fELF"), "larger than 1000000 bytes", 1},
		"endless and no ELF": {endless("<html>"), "neither an ELF file nor a PDB", 1},
		"announced as large": {announceLarge, "larger than", 1},
		"forbidden":          {status(http.StatusForbidden), "403", 1},
		"always busy":        {status(http.StatusServiceUnavailable), "503", 3},
		"cut off once":       {cutOffOnce, "<nil>", 2},
	} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			c.answer(w, requests.Add(1))
		}))
		client := ForServers([]string{server.URL})
		folder := t.TempDir()
		err := client.FetchTo(t.Context(), client.JoinUrgently(), "/a", filepath.Join(folder, "a"), exists)
		server.Close()
		if !strings.Contains(fmt.Sprint(err), c.want) || requests.Load() != c.requests {
			t.Errorf("%s: got %v after %d requests", name, err, requests.Load())
		}
		left, _ := os.ReadDir(folder)
		if hasFile := len(left) > 0; hasFile != (err == nil) {
			t.Errorf("%s: got %v, leaving %v", name, err, left)
		}
	}
}

// byGcab is what gcab -cz makes of gcabContents: two blocks with checksums.
var byGcab, _ = base64.StdEncoding.DecodeString(
	"TVNDRgAAAADWAAAAAAAAACwAAAAAAAAAAwEBAAEAAAAAAAAAQgAAAAIAAQCijAAAAAAAAAAAIl5UZCAAdC5wZGIAFTqw+10A" +
		"AIBDS+3GsQ0AIAgAsFsNoxIG+D8cYju158R9VdkiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIiIi" +
		"IiIiIiIiIiIiIiIiIiIiIiIiIiL/ZgHbDA9oJwCiDENL7caxDQAgCACwWzjNOCJh0P/DGS7t1Lpv7TzdJSIiIiIi8jcRAw==")

var gcabContents = strings.Repeat("stackloom", 4000) + "!!"

func unpack(data []byte) (string, error) {
	plain, err := Unpacked(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	contents, err := io.ReadAll(plain)
	return string(contents), err
}

func TestCabinets(t *testing.T) {
	if got, err := unpack(byGcab); got != gcabContents || err != nil {
		t.Errorf("got %d bytes (%v)", len(got), err)
	}
	for at := 4; at < len(byGcab); at++ {
		if _, err := unpack(byGcab[:at]); err == nil {
			t.Errorf("no error when cut at %d", at)
		}
		changed := bytes.Clone(byGcab)
		changed[at] ^= 2
		if got, err := unpack(changed); err == nil && !strings.HasPrefix(gcabContents, got) {
			t.Errorf("other contents when changed at %d", at)
		}
	}
}

func TestBlocksOfACabinetReferToEarlierOnes(t *testing.T) {
	text := bytes.Repeat([]byte(rand.Text()), 20)
	var blocks []byte
	for _, earlier := range [][]byte{nil, text} {
		packed := bytes.NewBufferString("CK")
		w, _ := flate.NewWriterDict(packed, flate.BestCompression, earlier)
		_, _ = w.Write(text)
		_ = w.Close()
		blocks = perftest.Pack(blocks, uint32(0), uint16(packed.Len()), uint16(len(text)), packed.Bytes())
	}
	if got, err := unpack(perftest.Cabinet(1, 2*len(text), blocks)); got != string(text)+string(text) || err != nil {
		t.Errorf("got %q (%v)", got, err)
	}
	if _, err := unpack(perftest.Cabinet(0x1503, 1, blocks)); !strings.Contains(fmt.Sprint(err), "LZX") {
		t.Error(err)
	}
}

func FuzzUnpacked(f *testing.F) {
	f.Add(byGcab)
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = unpack(data) })
}
