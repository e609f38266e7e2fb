package held

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
)

func TestAnEndlessStreamIsRefused(t *testing.T) {
	if _, err := readAll(rand.Reader, 2<<20, nil); !strings.Contains(fmt.Sprint(err), "more than 2 MiB") {
		t.Error(err)
	}
}
