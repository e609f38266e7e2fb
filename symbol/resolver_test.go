package symbol_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// evenOffsets names even offsets only.
type evenOffsets string

func (name evenOffsets) Lookup(offset uint64) (symbol.Entry, bool) {
	return symbol.Entry{Name: string(name)}, offset%2 == 0
}

func table(name string) func() (symbol.Table, error) {
	return func() (symbol.Table, error) { return evenOffsets(name), nil }
}

func TestAddressesBelongToModulesByBaseAndSize(t *testing.T) {
	r := symbol.NewResolver(t.Context(), symbol.Options{})
	defer r.Close()
	a := r.Register(symbol.Spec{Path: `C:\games\a.dll`, Base: 0x1000, Size: 0x1000, Open: table("a")})
	b := r.Register(symbol.Spec{Path: "/lib/b.so", Base: 0x2000, Size: 0x800, Open: table("b")})
	for address, want := range map[uint64]*symbol.Module{0xfff: nil, 0x1000: a, 0x1fff: a, 0x2000: b, 0x27ff: b, 0x2800: nil} {
		if q := r.Query(address); q.Module() != want || q != r.Query(address) {
			t.Errorf("%#x is in the wrong module, or has two handles", address)
		}
	}
	if a.Info().Name != "a.dll" || b.Info().Name != "b.so" {
		t.Errorf("names %q and %q", a.Info().Name, b.Info().Name)
	}
}

func TestStatusesAndCounters(t *testing.T) {
	r := symbol.NewResolver(t.Context(), symbol.Options{})
	defer r.Close()
	failing := func(err error) func() (symbol.Table, error) { return func() (symbol.Table, error) { return nil, err } }
	good := r.Register(symbol.Spec{Open: table("name")})
	other := r.Register(symbol.Spec{Open: failing(&symbol.Problem{Reason: "other build", Mismatch: true})})
	broken := r.Register(symbol.Spec{Open: failing(errors.New("broken"))})
	queries := map[*symbol.Query]profile.NameStatus{other.Query(0): profile.NameMismatch, broken.Query(0): profile.NameNotLoaded, r.Query(5): profile.NameNotLoaded}
	var askers sync.WaitGroup
	for range 4 {
		askers.Go(func() {
			for offset := range uint64(1000) {
				good.Query(offset)
			}
		})
	}
	askers.Wait()
	queries[good.Query(998)], queries[good.Query(999)] = profile.NameFound, profile.NameNotFound
	r.Finish()

	for q, want := range queries {
		if got := q.Result().Status; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if got := [...]string{good.Wait().Status.String(), other.Wait().Status.String(), broken.Wait().Reason}; got != [...]string{"loaded", "mismatch", "broken"} {
		t.Errorf("modules: %q", got)
	}
	want := symbol.Counters{ModulesDiscovered: 3, ModulesLoaded: 1, ModulesFailed: 2, SymbolsDiscovered: 1003, SymbolsResolved: 500, SymbolsFailed: 503, StringBytes: 4}
	if got := r.Counters(); got != want || good.Info().Functions != 1 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if late := good.Query(2000).Wait(); late.Status != profile.NameNotLoaded || good.Query(998).Wait().Frames[0].Function.Name != "name" {
		t.Errorf("after finishing, a new query is %v", late.Status)
	}
}

func TestAQueryWaitsOnlyForItsOwnModuleAndCancellingWakesAll(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := symbol.NewResolver(ctx, symbol.Options{})
	release := make(chan struct{})
	slow := r.Register(symbol.Spec{Open: func() (symbol.Table, error) { <-release; return evenOffsets("late"), nil }})
	blocked := slow.Query(0)
	if got := r.Register(symbol.Spec{Open: table("quick")}).Query(0).Wait(); got.Status != profile.NameFound {
		t.Errorf("the quick module answered %v", got.Status)
	}
	if blocked.Result().Status != profile.NamePending || slow.Info().Status != profile.ModulePending {
		t.Error("the slow module is not pending")
	}
	cancel()
	neverBegun := r.Register(symbol.Spec{Open: table("never")})
	for _, m := range []*symbol.Module{slow, neverBegun} {
		if m.Query(0).Wait().Status != profile.NameNotLoaded || m.Wait().Status != profile.ModuleFailed || m.DebugFiles() != nil {
			t.Errorf("after cancelling: %+v", m.Info())
		}
	}
	close(release)
	r.Close()
	r.Close()
	if c := r.Counters(); blocked.Result().Status != profile.NameNotLoaded || c.ModulesLoaded+c.ModulesFailed != 3 {
		t.Errorf("a late load changed the outcome: %+v", c)
	}
}
