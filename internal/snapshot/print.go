package snapshot

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// Format returns frames in the form of libunwindstack's output.txt, and
// what is wrong with the last one's module, if anything.
func (s *Snapshot) Format(frames []unwind.Frame, sites []unwind.Site) (listing, problem string) {
	var out strings.Builder
	width := 2 * s.Regs.Arch.Layout().WordSize
	for i, frame := range frames {
		l := s.describe(frame, sites[frame.Site])
		fmt.Fprintf(&out, "  #%02d pc %0*x  %s\n", i, width, l.address, text.Printable(l.place))
		problem = l.problem
	}
	return out.String(), problem
}

// A line is what is said of one frame.
type line struct {
	address uint64
	place   string // the module and the function
	problem string
}

// signalAdjustments is how far libunwindstack moves back the pc of an interrupted frame, although that made no call.
var signalAdjustments = map[cpu.Arch]uint64{cpu.X86: 1, cpu.AMD64: 1, cpu.ARM: 4, cpu.ARM64: 4}

func (s *Snapshot) describe(frame unwind.Frame, site unwind.Site) line {
	if site.Module == nil {
		return line{address: frame.PC, place: "<unknown>"}
	}
	in := s.mappingAt(frame.PC)
	m, _ := site.Module.Files().(*module)
	l := line{
		address: frame.PC - cmp.Or(in.start, m.start),
		place:   cmp.Or(m.name, in.name, fmt.Sprintf("<anonymous:%x>", in.start)),
	}
	image, at := m.Image()
	if image == nil {
		if pathname.IsArchive(l.place) && in.offset != 0 {
			l.place += fmt.Sprintf(" (offset %#x)", in.offset)
		} else {
			l.address += in.offset
		}
		l.problem = l.place + ": " + m.symbols().Wait().Reason
		return l
	}
	if file, err := elf.Parse(image); err == nil && at != 0 {
		l.place += fmt.Sprintf("!%s (offset %#x)", file.SharedObjectName(), at)
	}

	var back uint64
	if frame.Origin == unwind.Interrupted {
		back = signalAdjustments[s.Regs.Arch]
	}
	var result symbol.Result
	if m.generated {
		result = m.symbols().Query(frame.PC - back).Wait()
		l.address -= back
	} else {
		result = m.symbols().Query(frame.PC - back - in.start + in.offset).Wait()
		l.address = result.Address
	}
	if result.Status == profile.NameFound {
		l.place += " (" + s.functionOf(&result) + ")"
	}
	return l
}

// mappingAt returns the line of maps.txt that holds an address, or else an empty one.
func (s *Snapshot) mappingAt(address uint64) mapping {
	for _, m := range s.maps {
		if m.start <= address && address < m.end {
			return m
		}
	}
	return mapping{}
}

// functionOf returns the name of the outermost function, and how far into it the address is.
func (s *Snapshot) functionOf(result *symbol.Result) string {
	function := symbol.Demangle(result.Frames[len(result.Frames)-1].Function.Name)
	distance := result.Address - result.Start
	if s.Regs.Arch == cpu.ARM {
		distance &^= 1 // the Thumb bit
	}
	if distance == 0 {
		return function
	}
	return fmt.Sprintf("%s+%d", function, distance)
}
