package viewer

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"

	"github.com/stackloom/stackloom/profile"
)

// FileOptions adjusts what WriteFile writes.
type FileOptions struct {
	Options
	Title      string
	WithSource bool // put in the lines of source code that have a cost, and their neighbours
}

// WriteFile writes the viewer as one HTML file that needs no server. The same profile gives the same bytes.
func WriteFile(w io.Writer, p *profile.Profile, options FileOptions) error {
	if options.Baseline != nil {
		options.Baseline = withoutSpans(options.Baseline)
	}
	after := prepare(withoutSpans(p), options.Title, options.Options)
	sides := map[string]snapshot{"after": after.snapshot(options)}
	if after.other != nil {
		sides["before"] = after.other.snapshot(options)
	}
	packed, err := pack(sides)
	if err != nil {
		return err
	}
	start, end := bundle()
	const element = `<script id="snapshot" type="application/gzip">%s</script>`
	_, err = fmt.Fprintf(w, "%s"+element+"\n%s", start, packed, end)
	return err
}

// withoutSpans leaves out what the file cannot show. Its names may tell of users' requests, too.
func withoutSpans(p *profile.Profile) *profile.Profile {
	bare := *p
	bare.Spans = nil
	bare.Marks = nil
	bare.SpanNames = nil
	return &bare
}

// pack returns a value as JSON in gzip in base 64. The last has no character that means anything in HTML,
// so no name can end the element that holds it.
func pack(value any) (string, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	if err := json.NewEncoder(compressor).Encode(value); err != nil {
		return "", err
	}
	if err := compressor.Close(); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(packed.Bytes()), nil
}
