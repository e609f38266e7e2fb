package workers

import (
	"errors"
	"strings"
	"testing"
)

func TestAnIgnoredPanicFailsATest(t *testing.T) {
	defer func() {
		if got := recover(); got != "planted" {
			t.Errorf("got %v, want the panic to pass both guards", got)
		}
	}()
	_ = Guard(func() error {
		_ = Guard(func() error { panic("planted") })
		return nil
	})
}

func TestAHandlerHearsOfEachPanic(t *testing.T) {
	var heard *Panic
	defer OnPanic(func(p *Panic) { heard = p })()
	var nothing *int
	err := Go(func() error { return errors.New(strings.Repeat("x", *nothing)) }).Wait()
	if !errors.Is(err, ErrInternal) || heard == nil || LatestPanic() != heard {
		t.Fatalf("got %v, and the handler %v", err, heard)
	}
	if !strings.Contains(string(heard.Stack), t.Name()+".func") {
		t.Errorf("the trace does not lead to the panic:\n%s", heard.Stack)
	}
}
