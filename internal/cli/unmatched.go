package cli

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/provenance"
	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol/model"
)

// A subject is the kinds of text in a profile that a flag's patterns are matched against.
type subject uint8

const (
	functionNames  subject = 1 << iota // with one placeholder for a module's unnamed code
	functionTitles                     // the names and the titles
	sourceLines                        // "file" and "file:line"
	sourceFiles                        // as they are written, and without ".."
	binaries
)

func subjectOf(scope model.Scope) (s subject) {
	if scope&model.InFunction != 0 {
		s |= functionNames
	}
	if scope&model.InSource != 0 {
		s |= sourceLines
	}
	if scope&model.InBinary != 0 {
		s |= binaries
	}
	return s
}

func (s subject) String() string {
	var kinds []string
	if s&(functionNames|functionTitles) != 0 {
		kinds = append(kinds, "function")
	}
	if s&(sourceLines|sourceFiles) != 0 {
		kinds = append(kinds, "source file")
	}
	if s&binaries != 0 {
		kinds = append(kinds, "binary")
	}
	return strings.Join(kinds, " or ")
}

// textsOf yields each text of the subject once. It is lazy, since most patterns match one of the first few.
func (s subject) textsOf(p *profile.Profile) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{"": true}
		areAllTaken := func(texts []string) bool {
			for _, text := range texts {
				if !seen[text] && !yield(text) {
					return false
				}
				seen[text] = true
			}
			return true
		}
		for id := range p.Frames {
			if !areAllTaken(s.textsOfFrame(p, &p.Frames[id])) {
				return
			}
		}
		if s&functionTitles != 0 {
			areAllTaken(p.Titles())
		}
	}
}

func (s subject) textsOfFrame(p *profile.Profile, frame *profile.Frame) (texts []string) {
	if s&binaries != 0 && frame.Module != profile.NoModule {
		texts = append(texts, p.Modules[frame.Module].Path)
	}
	if len(frame.Lines) == 0 && s&functionNames != 0 {
		texts = append(texts, p.Placeholder(frame.Module))
	}
	if len(frame.Lines) == 0 && s&functionTitles != 0 {
		texts = append(texts, p.UnnamedTitle(frame))
	}
	for _, line := range frame.Lines {
		name := p.Functions[line.Function].Name
		if s&(functionNames|functionTitles) != 0 {
			texts = append(texts, name)
		}
		if s&sourceLines != 0 && line.File != "" {
			texts = append(texts, line.File, line.File+":"+strconv.Itoa(int(line.Line)))
		}
		if s&sourceFiles != 0 {
			texts = append(texts, line.File, provenance.Clean(line.File), provenance.ScriptOf(name))
		}
	}
	return texts
}

func anyMatches(texts iter.Seq[string], expression string) bool {
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return false
	}
	for text := range texts {
		if pattern.MatchString(text) {
			return true
		}
	}
	return false
}

// warnOfUnmatched warns of each of a flag's patterns that matches nothing in the profile.
func warnOfUnmatched(p *profile.Profile, flag string, patterns []string, s subject, warn func(string)) {
	for _, pattern := range patterns {
		if anyMatches(s.textsOf(p), pattern) {
			continue
		}
		message := fmt.Sprintf("--%s %s matches no %v", flag, text.SingleQuoted(pattern), s)
		if hint := hintFor(p, pattern, s); hint != "" {
			message += ": " + hint
		}
		warn(message)
	}
}

// hintFor suggests a pattern that does match, for one that was pasted from a report or typed from memory.
func hintFor(p *profile.Profile, pattern string, s subject) string {
	const anyCase = "(?i)"
	texts := slices.Values(slices.Collect(s.textsOf(p)))
	literal := regexp.QuoteMeta(pattern)
	switch {
	case anyMatches(texts, literal):
		return "it is a regular expression; to match it as plain text, write " + text.SingleQuoted(literal)
	case anyMatches(texts, anyCase+pattern):
		return "to match it in any case, write " + text.SingleQuoted(anyCase+pattern)
	case anyMatches(texts, anyCase+literal):
		return "to match it as plain text in any case, write " + text.SingleQuoted(anyCase+literal)
	case s&functionNames != 0:
		return hintForShortName(p, pattern, texts)
	}
	return ""
}

func hintForShortName(p *profile.Profile, pattern string, texts iter.Seq[string]) string {
	const start = "patterns match full names"
	namer := shortname.New(p)
	fullNames := map[string]string{}
	for _, title := range p.Titles() {
		fullNames[namer.Of(title)] = title
	}
	expression, err := regexp.Compile(pattern)
	for _, short := range slices.Sorted(maps.Keys(fullNames)) {
		if !strings.Contains(short, pattern) && (err != nil || !expression.MatchString(short)) {
			continue
		}
		for _, suggestion := range patternsForShortName(short) {
			if anyMatches(texts, suggestion) {
				return start + "; for " + short + ", write " + text.SingleQuoted(suggestion)
			}
		}
		return start + ", and that of " + short + " is " + fullNames[short]
	}
	return ""
}

// patternsForShortName returns patterns that may match the full name, the narrowest first.
func patternsForShortName(short string) []string {
	wildcards := strings.ReplaceAll(regexp.QuoteMeta(short), "…", ".*")
	return []string{"^" + wildcards + `\(`, wildcards}
}
