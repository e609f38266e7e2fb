//go:build !linux || !(amd64 || arm64)

package recorder

import (
	"context"
	"errors"
)

// Record always fails.
func Record(context.Context, Options) (Result, error) {
	return Result{}, errors.New("recording needs Linux on x86-64 or arm64")
}
