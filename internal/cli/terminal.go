package cli

import "github.com/stackloom/stackloom/internal/table"

func isTerminal(stream any) bool { return terminalWidth(stream) > 0 }

// terminalWidth returns 0 if stream is no terminal.
func terminalWidth(stream any) int { return table.TerminalWidth(stream) }
