package resolve_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/profile"
)

// evenOffsets names even offsets only.
type evenOffsets string

func (name evenOffsets) Lookup(offset uint64) (naming.Entry, bool) {
	return naming.Entry{Name: string(name)}, offset%2 == 0
}

func listing(name string) resolve.Spec {
	return resolve.Kernel{List: func() (naming.Table, error) { return evenOffsets(name), nil }}
}

func failing(err error) resolve.Spec {
	return resolve.Kernel{List: func() (naming.Table, error) { return nil, err }}
}

func TestStatusesAndCounters(t *testing.T) {
	r := resolve.New(t.Context(), resolve.Options{})
	defer r.Close()
	good := r.Register(listing("name"))
	other := r.Register(failing(&locate.Problem{Reason: "other build", Mismatch: true}))
	broken := r.Register(failing(errors.New("broken")))
	var askers sync.WaitGroup
	for range 4 {
		askers.Go(func() {
			for offset := range uint64(1000) {
				good.Query(offset)
			}
		})
	}
	askers.Wait()
	queries := map[*resolve.Query]profile.NameStatus{
		good.Query(998): profile.NameFound,
		good.Query(999): profile.NameNotFound,
		other.Query(0):  profile.NameMismatch,
		broken.Query(0): profile.NameNotLoaded,
		r.Unmapped(5):   profile.NameNotLoaded,
	}
	r.Finish()

	for q, want := range queries {
		if got := q.Result().Status; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	outcomes := [...]string{good.Wait().Status.String(), other.Wait().Status.String(), broken.Wait().Reason}
	if outcomes != [...]string{"loaded", "mismatch", "broken"} {
		t.Errorf("modules: %q", outcomes)
	}
	want := resolve.Counters{
		ModulesDiscovered: 3, ModulesLoaded: 1, ModulesFailed: 2,
		SymbolsDiscovered: 1003, SymbolsResolved: 500, SymbolsFailed: 503,
		StringBytes: 4,
	}
	if got := r.Counters(); got != want || good.Info().Functions != 1 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if late := good.Query(2000).Wait(); late.Status != profile.NameNotLoaded {
		t.Errorf("after finishing, a new query is %v", late.Status)
	}
	if name := good.Query(998).Wait().Frames[0].Function.Name; name != "name" {
		t.Errorf("after finishing, an old query has the name %q", name)
	}
}

func TestAQueryWaitsOnlyForItsOwnModuleAndCancellingWakesAll(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := resolve.New(ctx, resolve.Options{})
	release := make(chan struct{})
	slow := r.Register(resolve.Kernel{List: func() (naming.Table, error) {
		<-release
		return evenOffsets("late"), nil
	}})
	blocked := slow.Query(0)
	if got := r.Register(listing("quick")).Query(0).Wait(); got.Status != profile.NameFound {
		t.Errorf("the quick module answered %v", got.Status)
	}
	if blocked.Result().Status != profile.NamePending || slow.Info().Status != profile.ModulePending {
		t.Error("the slow module is not pending")
	}
	cancel()
	neverBegun := r.Register(listing("never"))
	for _, m := range []*resolve.Module{slow, neverBegun} {
		hasFailed := m.Query(0).Wait().Status == profile.NameNotLoaded && m.Wait().Status == profile.ModuleFailed
		if !hasFailed || m.DebugObject() != nil {
			t.Errorf("after cancelling: %+v", m.Info())
		}
	}
	close(release)
	r.Close()
	r.Close()
	counters := r.Counters()
	if blocked.Result().Status != profile.NameNotLoaded || counters.ModulesLoaded+counters.ModulesFailed != 3 {
		t.Errorf("a late load changed the outcome: %+v", counters)
	}
}
