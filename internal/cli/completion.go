package cli

import (
	"context"
	_ "embed"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

//go:embed completion.bash
var plainBash string

func (a *app) completionCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print the script that makes a shell complete commands and flags",
		Example: `  source <(stackloom completion bash)    # in ~/.bashrc
  source <(stackloom completion zsh)     # in ~/.zshrc, after compinit
  stackloom completion fish | source     # in config.fish
  stackloom completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(takes(1, 1), cobra.OnlyValidArgs),
		RunE: action(func(_ context.Context, args []string) error {
			switch args[0] {
			case "zsh":
				return root.GenZshCompletion(a.stdout)
			case "fish":
				return root.GenFishCompletion(a.stdout, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.stdout)
			}
			if err := root.GenBashCompletionV2(a.stdout, true); err != nil {
				return err
			}
			_, err := io.WriteString(a.stdout, plainBash)
			return err
		}),
	}
}

func completeFlags(root *cobra.Command) {
	for _, command := range root.Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			_ = command.RegisterFlagCompletionFunc(flag.Name, completionOf(flag)) // the flag exists, and has none yet
		})
	}
}

// completionOf tells what a flag takes from the placeholder in its help, so that the two cannot differ.
func completionOf(flag *pflag.Flag) cobra.CompletionFunc {
	var choices []string
	placeholder, _ := pflag.UnquoteUsage(flag)
	switch {
	case placeholder == "FILE":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case placeholder == "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case strings.Contains(placeholder, "|"):
		choices = strings.Split(placeholder, "|")
	case flag.Name == "event":
		choices = []string{"cycles", "instructions", "cache-misses", "branch-misses", "cpu-clock", "page-faults"}
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// completeFromHelp is for a command that parses its own flags.
func completeFromHelp(help func() string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, start string) ([]string, cobra.ShellCompDirective) {
		if !strings.HasPrefix(start, "-") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		words := strings.FieldsFunc(help(), func(r rune) bool { return strings.ContainsRune(" \n,[", r) })
		matches := slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, start) })
		return matches, cobra.ShellCompDirectiveNoFileComp
	}
}
