package unwind_test

import (
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

type panickingFiles struct{ files }

func (panickingFiles) Image() (data []byte, at uint64) { panic("planted") }

func TestAPanicIsNotBlamedOnTheFile(t *testing.T) {
	defer workers.OnPanic(func(*workers.Panic) {})()
	p := testenv.Load(t, testenv.Fixture("frames"))
	s := snapshot(p, p.At("leaf"), 0, 8, nil)
	s.Space = s.Space.With(codeOf(p, panickingFiles{}))
	if _, result := unwind.New().Unwind(nil, s); result.Stop != profile.InternalError {
		t.Errorf("got %v", result.Stop)
	}
}
