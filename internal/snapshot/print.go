package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// Format returns frames in the form of libunwindstack's output.txt, and what is wrong with the last one's module, if anything.
func (s *Snapshot) Format(frames []unwind.Frame, sites []unwind.Site) (listing, problem string) {
	var out strings.Builder
	for i, frame := range frames {
		// libunwindstack moves the pc of an interrupted frame back too, although it is exact.
		back := uint64(0)
		if frame.Origin == unwind.Interrupted {
			back = map[cpu.Arch]uint64{cpu.X86: 1, cpu.AMD64: 1, cpu.ARM: 4, cpu.ARM64: 4}[s.Regs.Arch]
		}
		var line string
		line, problem = s.describe(frame.PC, back, sites[frame.Site])
		fmt.Fprintf(&out, "  #%02d pc %s\n", i, text.Printable(line))
	}
	return out.String(), problem
}

func (s *Snapshot) describe(pc, back uint64, site unwind.Site) (line, problem string) {
	width := 2 * s.Regs.Arch.Layout().WordSize
	if site.Module == nil {
		return fmt.Sprintf("%0*x  <unknown>", width, pc), ""
	}
	var in mapping
	if i := slices.IndexFunc(s.maps, func(m mapping) bool { return pc >= m.start && pc < m.end }); i >= 0 {
		in = s.maps[i]
	}
	m, _ := site.Module.Files().(*module)
	name, address := cmp.Or(m.name, in.name, fmt.Sprintf("<anonymous:%x>", in.start)), pc-cmp.Or(in.start, m.start)
	image, at := m.Image()
	if image == nil {
		if pathname.IsArchive(name) && in.offset != 0 {
			name += fmt.Sprintf(" (offset %#x)", in.offset)
		} else {
			address += in.offset
		}
		return fmt.Sprintf("%0*x  %s", width, address, name), name + ": " + m.symbols().Wait().Reason
	}
	if file, err := elf.Parse(image); err == nil && at != 0 {
		name += fmt.Sprintf("!%s (offset %#x)", file.SharedObjectName(), at)
	}
	offset := pc - back
	if !m.generated {
		offset += in.offset - in.start
	}
	result := m.symbols().Query(offset).Wait()
	if address -= back; !m.generated {
		address = result.Address
	}
	line = fmt.Sprintf("%0*x  %s", width, address, name)
	if result.Status != profile.NameFound {
		return line, ""
	}
	function, distance := symbol.Demangle(result.Frames[len(result.Frames)-1].Function.Name), result.Address-result.Start
	if s.Regs.Arch == cpu.ARM {
		distance &^= 1
	}
	if distance != 0 {
		function += fmt.Sprintf("+%d", distance)
	}
	return line + " (" + function + ")", ""
}
