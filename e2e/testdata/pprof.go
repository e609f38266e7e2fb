//go:build ignore

// This is pprof as it is installed on its own. The one in the Go distribution calls no symbolizer.
package main

import (
	"log"

	"github.com/google/pprof/driver"
)

func main() {
	if err := driver.PProf(&driver.Options{}); err != nil {
		log.Fatal(err)
	}
}
