package cli

import (
	"os"

	"golang.org/x/term"
)

func isTerminal(stream any) bool { return terminalWidth(stream) > 0 }

// terminalWidth returns 0 if stream is no terminal.
func terminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	const usualWidth = 80
	return usualWidth
}
