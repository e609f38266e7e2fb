//go:build linux && amd64

package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// stacks is the sample count of each folded stack.
type stacks map[string]int

func (l *lab) stacks(args string) stacks {
	l.Helper()
	return parseFolded(l.sh("stackloom export --weight samples %s", args))
}

func parseFolded(text string) stacks {
	s := stacks{}
	for line := range strings.Lines(text) {
		at := strings.LastIndexByte(line, ' ')
		count, _ := strconv.Atoi(strings.TrimSpace(line[at:]))
		s[line[:at]] += count
	}
	return s
}

// sum adds up the stacks that contain part.
func (s stacks) sum(part string) (sum int) {
	for stack, weight := range s {
		if strings.Contains(stack, part) {
			sum += weight
		}
	}
	return sum
}

func (s stacks) milliseconds(part string) int { return s.sum(part) / 1e6 }

// fromStart is how every stack of a main thread begins.
const fromStart = `^[^;]+;_start;__libc_start_main\w*;(__libc_start_call_main|\[libc.so.6[+\w]*\]);main;`

// expect checks that enough stacks match selector, and that those match want too. It returns how many samples do.
// One in a hundred may instead be marked as incomplete: the kernel stops copying a stack at a page that it is moving,
// and a sample in a prologue of generated code cannot show its caller.
func (l *lab) expect(s stacks, selector, want string) (right int) {
	l.Helper()
	const enough = 10
	selects := regexp.MustCompile(selector)
	wanted := regexp.MustCompile(want)
	marked := stacks{}
	for stack, count := range s {
		switch {
		case !selects.MatchString(stack):
		case wanted.MatchString(stack):
			right += count
		case strings.Contains(stack, ";[incomplete];"):
			marked[stack] = count
		default:
			l.Errorf("%d samples have the stack\n%s\nwant\n%s", count, stack, want)
		}
	}
	if marked.sum("") > 1+right/100 {
		l.Errorf("these are incomplete:\n%v\nwant\n%s", marked, want)
	} else if right < enough {
		l.Errorf("only %d samples match %s in %.3000s", right, selector, fmt.Sprint(s))
	}
	return right
}

// inInlines is the stack of testdata/inlines.c.
const inInlines = fromStart + `outer;wrapper;middle;inner;spin$`

func (l *lab) expectInlines(args string) {
	l.Helper()
	l.expect(l.stacks(args), `;spin$`, inInlines)
}
