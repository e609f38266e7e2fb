// Package known lists the runtimes.
package known

import (
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/internal/runtimes/art"
	"github.com/stackloom/stackloom/internal/runtimes/jitlist"
	"github.com/stackloom/stackloom/internal/runtimes/wine"
)

// Runtimes are asked about a mapping in this order, until one claims it.
var Runtimes = []runtimes.Runtime{
	wine.Runtime,
	jitlist.Runtime,
	art.Runtime,
}
