package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/symbol/model"
)

// A lister is the symbols command with its flags.
type lister struct {
	app      *app
	options  model.Options
	filters  filterFlags
	view     string
	output   string
	asJSON   bool
	indented bool
	merge    bool
}

func (a *app) symbolsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "symbols BINARY...",
		Short: "List a binary's functions with their inlines, line ranges and breakpoints",
		Example: `  stackloom symbols ./program --include-function '^app::'
  stackloom symbols ./program --json > all.json; stackloom symbols all.json --view lines`,
		Args: takes(1, math.MaxInt),
	}
	l := &lister{app: a}
	l.options.Download = true
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&l.asJSON, "json", false, "write JSON, which this command also reads in place of a binary")
	flags.BoolVar(&l.indented, "indent", false, "write indented JSON")
	flags.StringVar(&l.view, "view", "symbols", "what to list: `symbols|inlines|lines`")
	flags.BoolVar(&l.merge, "merge", false, "merge contiguous entries of one function, file and line")
	flags.BoolVar(&l.options.ZeroSize, "zero-size", false, "keep symbols without a size")
	flags.Uint64Var(&l.options.LoadAddress, "load-address", 0, "the `ADDRESS` at which the binary is loaded")
	flags.StringVarP(&l.output, "output", "o", "", "write the result to `FILE`")
	addSymbolsFlag(flags, &l.options.Paths)
	flags.StringVar(&l.options.Sysroot, "sysroot", "", "look for debug files in `DIR`, a copy of a file system")
	l.filters = addFilterFlags(flags)
	command.RunE = action(l.run)
	return command
}

// A symbolView returns the entries that are listed for one symbol.
type symbolView func(*model.Symbol) []model.Symbol

func chooseView(name string, filters model.Filters) (symbolView, error) {
	switch strings.ToLower(name) {
	case "inlines":
		return filters.InlineSymbols, nil
	case "lines":
		return filters.LineSymbols, nil
	case "symbols":
		return func(s *model.Symbol) []model.Symbol {
			if filters.Admit(s.Function, s.File, s.Line) {
				return []model.Symbol{*s}
			}
			return nil
		}, nil
	}
	return nil, usagef("--view is symbols, inlines or lines, not %q", name)
}

func (l *lister) run(ctx context.Context, paths []string) (err error) {
	if l.options.Filters, err = l.filters.compile(); err != nil {
		return err
	}
	view, err := chooseView(l.view, l.options.Filters)
	if err != nil {
		return err
	}
	if err := checkSearchPaths(l.options.Paths, l.options.Sysroot, ""); err != nil {
		return err
	}
	out, err := l.app.openOutput(l.output, slices.Concat(paths, l.options.Paths))
	if err != nil {
		return err
	}
	defer out.discard()
	all, err := l.read(ctx, paths)
	if err != nil {
		return err
	}
	var symbols []model.Symbol
	for i := range all {
		symbols = append(symbols, view(&all[i])...)
	}
	if l.merge {
		symbols = model.MergeAll(symbols)
	}
	return out.write(func(w io.Writer) error {
		if l.asJSON || l.indented {
			return model.WriteJSON(w, symbols, l.indented)
		}
		return writeSymbols(w, symbols)
	})
}

func (l *lister) read(ctx context.Context, paths []string) (symbols []model.Symbol, err error) {
	var binaries []string
	for _, path := range paths {
		listed, isJSON, err := l.readJSON(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if !isJSON {
			binaries = append(binaries, path)
			continue
		}
		for i := range listed {
			listed[i].LoadAddress = cmp.Or(l.options.LoadAddress, listed[i].LoadAddress)
		}
		symbols = append(symbols, listed...)
	}
	models, err := model.Read(ctx, l.options, binaries...)
	if errors.Is(err, workers.ErrFault) {
		return nil, fmt.Errorf("%s: %w", strings.Join(binaries, " or "), workers.ErrFault)
	}
	for _, b := range models {
		problem, isExplained := errors.AsType[*symbol.Problem](b.Problem)
		switch {
		case isExplained:
			l.app.warn(b.Path + ": " + problem.Reason + ": " + problem.Remedy)
		case errors.Is(b.Problem, workers.ErrFault):
			return nil, fmt.Errorf("%s: %w", b.Path, b.Problem)
		case b.Problem != nil:
			l.app.warn(b.Path + " is listed only in part: " + b.Problem.Error())
		}
		symbols = append(symbols, b.Symbols...)
	}
	return symbols, err
}

func (l *lister) readJSON(path string) (symbols []model.Symbol, isJSON bool, err error) {
	source := l.app.stdin
	if path != "-" {
		file, _, err := mem.Open(path)
		if err != nil {
			return nil, false, pathname.Cause(err)
		}
		defer file.Close()
		source = file
	}
	reader := bufio.NewReader(source)
	start, _ := reader.Peek(64)
	trimmed := bytes.TrimLeft(start, "\ufeff \t\r\n")
	if path != "-" && !bytes.HasPrefix(trimmed, []byte("[")) {
		return nil, false, nil
	}
	_, _ = reader.Discard(len(start) - len(trimmed))
	symbols, err = model.ReadJSON(reader)
	return symbols, true, err
}

func writeSymbols(w io.Writer, symbols []model.Symbol) error {
	out := bufio.NewWriter(w)
	for i := range symbols {
		s := &symbols[i]
		loaded := s.Loaded()
		name := text.Printable(symbol.Demangle(s.Function))
		fmt.Fprintf(out, "%#x-%#x %s %s:%d", loaded.Low, loaded.High, name, text.Printable(s.File), s.Line)
		if len(s.Breakpoints) > 0 {
			fmt.Fprintf(out, " (%s, %s, break at %#x)",
				text.Plural(len(s.Inlines), "inline"), text.Plural(len(s.Lines), "row"), s.Breakpoints[0]+s.LoadAddress)
		}
		if s.Shared {
			fmt.Fprint(out, " [shared code]")
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}
