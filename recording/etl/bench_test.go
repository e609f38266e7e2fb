package etl_test

import (
	"path/filepath"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/recording/etl"
)

func BenchmarkAMillionSamples(b *testing.B) {
	trace := etl.LongTrace(1_000_000, 0x140000000, testenv.Fixture("win-x64.exe"))
	path := testenv.Write(b, filepath.Join(b.TempDir(), "game.etl"), trace)
	for b.Loop() {
		if _, err := stackloom.Analyze(b.Context(), stackloom.File(path), stackloom.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
