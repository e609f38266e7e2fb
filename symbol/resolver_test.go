package symbol_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

func TestAddressesBelongToModulesByBaseAndSize(t *testing.T) {
	r := symbol.NewResolver(t.Context(), symbol.Options{Sysroot: t.TempDir()})
	defer r.Close()
	a := r.Register(symbol.Spec{Path: `C:\games\a.dll`, Base: 0x1000, Size: 0x1000})
	b := r.Register(symbol.Spec{Path: "/lib/b.so", Base: 0x2000, Size: 0x800})
	owners := map[uint64]*symbol.Module{0xfff: nil, 0x1000: a, 0x1fff: a, 0x2000: b, 0x27ff: b, 0x2800: nil}
	for address, want := range owners {
		if q := r.Query(address); q.Module() != want || q != r.Query(address) {
			t.Errorf("%#x is in the wrong module, or has two handles", address)
		}
	}
	if a.Info().Name != "a.dll" || b.Info().Name != "b.so" {
		t.Errorf("names %q and %q", a.Info().Name, b.Info().Name)
	}
}

func TestSysrootReplacesThisMachinesFiles(t *testing.T) {
	root := t.TempDir()
	testenv.Write(t, filepath.Join(root, "opt", "app"), testenv.Read(t, testenv.Fixture("shapes-gcc5")))
	r := symbol.NewResolver(t.Context(), symbol.Options{Sysroot: root})
	defer r.Close()
	for path, want := range map[string]profile.ModuleStatus{
		"/opt/app":       profile.ModuleLoaded,
		"/../../opt/app": profile.ModuleLoaded,
		os.Args[0]:       profile.ModuleFailed,
	} {
		if got := r.Register(symbol.Spec{Path: path}).Wait(); got.Status != want {
			t.Errorf("%s: %v (%s), want %v", path, got.Status, got.Reason, want)
		}
	}
}

func TestAWindowsBinaryIsKnownByItsContents(t *testing.T) {
	r := symbol.NewResolver(t.Context(), symbol.Options{Paths: []string{testenv.Fixture("win-x64.pdb")}})
	defer r.Close()
	for _, name := range []string{"win-x64.exe", "win-dwarf.exe"} {
		original := testenv.Fixture(name)
		renamed := testenv.Write(t, filepath.Join(t.TempDir(), "addon.node"), testenv.Read(t, original))
		const firstCode = 0x1000
		want := r.Register(symbol.Spec{Path: original}).Query(firstCode).Wait()
		got := r.Register(symbol.Spec{Path: renamed}).Query(firstCode).Wait()
		if got.Status != profile.NameFound || got.Frames[0].Line == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
