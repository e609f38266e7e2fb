package object_test

import (
	"bytes"
	"testing"

	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/testenv"
)

func parseFile(t *testing.T, path string) object.File {
	t.Helper()
	file, err := object.Parse(testenv.Read(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestFunctionsHaveTheBoundsOfTheirSymbols(t *testing.T) {
	program := testenv.Load(t, testenv.Fixture("shapes-gcc5"))
	file := parseFile(t, program.Path)
	for symbol := range file.Symbols().Functions() {
		want := program.Symbols[string(symbol.Name)]
		if want.Size == 0 {
			continue
		}
		start, end, ok := object.FunctionBounds(file, nil, want.Value+want.Size-1)
		if !ok || start != want.Value || end != want.Value+want.Size {
			t.Errorf("%s: got %#x to %#x", want.Name, start, end)
		}
		offset := want.Value - program.Start + program.Offset
		code := object.CodeBetween(file, nil, start, end)
		if !bytes.Equal(code.Bytes, program.Data[offset:][:want.Size]) {
			t.Errorf("%s: got % x", want.Name, code.Bytes)
		}
	}
	if _, _, ok := object.FunctionBounds(file, nil, 1); ok {
		t.Error("found a function where there is no code")
	}
}

func TestStrippedFunctionsHaveTheBoundsThatTheirDebugFileGives(t *testing.T) {
	stripped := parseFile(t, testenv.Corpus(t, "elf", "dwz-arm64", "ls"))
	debug := parseFile(t, testenv.Corpus(t, "elf", "dwz-arm64", "260a3e6e46db57abf718f6a3562c6eedccf269.debug"))
	address, _ := debug.Symbols().AddressOf("main")
	want, _ := debug.Symbols().Find(address)
	for _, helper := range []object.File{nil, debug} {
		start, end, ok := object.FunctionBounds(stripped, helper, address+8)
		if !ok || start != want.Address || end != want.Address+want.Size {
			t.Errorf("got %#x to %#x, want %+v", start, end, want)
		}
	}
}
