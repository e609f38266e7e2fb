// Stackloom analyses sampling profiles. Run it with --help for its commands.
package main

import (
	"os"

	"github.com/stackloom/stackloom/internal/cli"
)

func main() { os.Exit(cli.Main()) }
