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

type lister struct {
	*app
	model.Options
	view, output            string
	asJSON, indented, merge bool
}

func (a *app) symbolsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "symbols BINARY...",
		Short:   "List a binary's functions with their inlines, line ranges and breakpoints",
		Example: "  stackloom symbols ./program --include-function '^app::'\n  stackloom symbols ./program --json > all.json; stackloom symbols all.json --view lines",
		Args:    takes(1, math.MaxInt),
	}
	l, flags := &lister{app: a}, command.Flags()
	flags.SortFlags, l.Download = false, true
	flags.BoolVar(&l.asJSON, "json", false, "write JSON, which this command also reads in place of a binary")
	flags.BoolVar(&l.indented, "indent", false, "write indented JSON")
	flags.StringVar(&l.view, "view", "symbols", "what to list: `symbols|inlines|lines`")
	flags.BoolVar(&l.merge, "merge", false, "merge contiguous entries of one function, file and line")
	flags.BoolVar(&l.ZeroSize, "zero-size", false, "keep symbols without a size")
	flags.Uint64Var(&l.LoadAddress, "load-address", 0, "the `ADDRESS` at which the binary is loaded")
	flags.StringVarP(&l.output, "output", "o", "", "write the result to `FILE`")
	addSymbolsFlag(flags, &l.Paths)
	flags.StringVar(&l.Sysroot, "sysroot", "", "look for debug files in `DIR`, a copy of a file system")
	filters := addFilterFlags(flags)
	command.RunE = action(func(ctx context.Context, args []string) (err error) {
		if l.Filters, err = filters(); err != nil {
			return err
		}
		return l.run(ctx, args)
	})
	return command
}

func (l *lister) run(ctx context.Context, paths []string) error {
	view := map[string]func(*model.Symbol) []model.Symbol{"inlines": l.Filters.InlineSymbols, "lines": l.Filters.LineSymbols, "symbols": func(s *model.Symbol) []model.Symbol {
		if l.Filters.Admit(s.Function, s.File, s.Line) {
			return []model.Symbol{*s}
		}
		return nil
	}}[strings.ToLower(l.view)]
	if view == nil {
		return usagef("--view is symbols, inlines or lines, not %q", l.view)
	}
	if err := checkPlaces(l.Paths, l.Sysroot, ""); err != nil {
		return err
	}
	out, err := l.openOutput(l.output, slices.Concat(paths, l.Paths))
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
		for i := range listed {
			listed[i].LoadAddress = cmp.Or(l.LoadAddress, listed[i].LoadAddress)
		}
		if symbols = append(symbols, listed...); !isJSON {
			binaries = append(binaries, path)
		}
	}
	models, err := model.Read(ctx, l.Options, binaries...)
	if errors.Is(err, workers.ErrFault) {
		return nil, fmt.Errorf("%s: %w", strings.Join(binaries, " or "), workers.ErrFault)
	}
	for _, b := range models {
		if problem, ok := errors.AsType[*symbol.Problem](b.Problem); ok {
			l.warn(b.Path + ": " + problem.Reason + ": " + problem.Remedy)
		} else if errors.Is(b.Problem, workers.ErrFault) {
			return nil, fmt.Errorf("%s: %w", b.Path, b.Problem)
		} else if b.Problem != nil {
			l.warn(b.Path + " is listed only in part: " + b.Problem.Error())
		}
		symbols = append(symbols, b.Symbols...)
	}
	return symbols, err
}

func (l *lister) readJSON(path string) (symbols []model.Symbol, isJSON bool, err error) {
	source := l.stdin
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
		fmt.Fprintf(out, "%#x-%#x %s %s:%d", s.Loaded().Low, s.Loaded().High, text.Printable(symbol.Demangle(s.Function)), text.Printable(s.File), s.Line)
		if len(s.Breakpoints) > 0 {
			fmt.Fprintf(out, " (%s, %s, break at %#x)", text.Plural(len(s.Inlines), "inline"), text.Plural(len(s.Lines), "row"), s.Breakpoints[0]+s.LoadAddress)
		}
		if s.Shared {
			fmt.Fprint(out, " [shared code]")
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}
