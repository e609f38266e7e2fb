package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/stackloom/stackloom/internal/disasm"
	"github.com/stackloom/stackloom/profile"
)

// A part is a Part while its costs are being counted.
type part struct {
	Part
	all     tally
	tallies []*tally // by instruction
}

// readParts gives each site its part and its instruction.
func (j *job) readParts() {
	builds := j.sitesByBuild()
	if len(builds) > 1 && j.kindOf(j.sites[0].frame.Module) == profile.Native {
		j.note(fmt.Sprintf("The samples are of %d builds of %s. Each has its own instructions below, "+
			"but their lines are added up: annotate one recording at a time, or choose with --pid.",
			len(builds), j.result.Function.Module))
	}
	for _, sites := range builds {
		module := sites[0].frame.Module
		binary, err := j.Binaries.Open(module)
		j.noteBinary(module, binary, err)
		if err == nil && binary.HasCode() {
			sites = newDecoder(j, module, binary).decode(sites)
			j.noteUnbounded(sites)
		}
		j.listAddresses(sites)
	}
}

// sitesByBuild joins the modules that are the same file, as when it was mapped from two places.
func (j *job) sitesByBuild() (builds [][]*site) {
	type build struct {
		id     string
		module profile.ModuleID
	}
	indexes := map[build]int{}
	for _, s := range j.sites {
		key := build{module: s.frame.Module}
		if key.module != profile.NoModule && len(j.profile.Modules[key.module].ID) > 0 {
			key = build{id: string(j.profile.Modules[key.module].ID)}
		}
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key] = len(builds)
			builds = append(builds, nil)
		}
		builds[indexes[key]] = append(builds[indexes[key]], s)
	}
	return builds
}

// listAddresses makes parts of what the profile alone says of sites.
func (j *job) listAddresses(sites []*site) {
	type holder struct {
		title string
		start uint64
	}
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(a.frame.Address, b.frame.Address) })
	parts := map[holder]*part{}
	for _, s := range sites {
		key := holder{j.Catalogue.holderOf(s.frame), s.frame.Start}
		p := parts[key]
		if p == nil {
			p = &part{Part: Part{Symbol: key.title, Start: key.start, Inlined: !j.result.Function.hasTitle(key.title)}}
			parts[key] = p
			j.parts = append(j.parts, p)
		}
		if p.indexOf(s.frame.Address) < 0 {
			address := disasm.Instruction{Address: s.frame.Address, Size: 1}
			p.add(Instruction{Instruction: address, Positions: j.positionsOf(s)})
		}
		p.attach(s, s.frame.Address)
	}
}

func (j *job) positionsOf(s *site) (positions []Position) {
	if len(s.depths) == 0 {
		return nil
	}
	for _, line := range slices.Backward(s.frame.Lines[:slices.Max(s.depths)+1]) {
		positions = append(positions, Position{j.Catalogue.titles[line.Function], line.File, line.Line})
	}
	return positions
}

func (p *part) add(instruction Instruction) {
	p.Instructions = append(p.Instructions, instruction)
	p.tallies = append(p.tallies, &tally{})
}

// indexOf returns the instruction that holds an address, or -1.
func (p *part) indexOf(address uint64) int {
	i := sort.Search(len(p.Instructions), func(i int) bool { return p.Instructions[i].Address > address }) - 1
	if i < 0 || address-p.Instructions[i].Address >= uint64(p.Instructions[i].Size) {
		return -1
	}
	return i
}

// attach has a site counted for the instruction at an address, and reports whether there is one.
func (p *part) attach(s *site, address uint64) bool {
	i := p.indexOf(address)
	if i < 0 {
		return false
	}
	s.through = append(s.through, &p.all, p.tallies[i])
	s.ending = append(s.ending, p.tallies[i])
	if instruction := &p.Instructions[i]; !p.Decoded || instruction.Kind == disasm.Call && instruction.Target == 0 {
		s.calling = append(s.calling, p.tallies[i])
	}
	return true
}

func (j *job) finishParts() {
	for _, p := range j.parts {
		p.Total = p.all.Total
		for i, t := range p.tallies {
			p.Instructions[i].Cost = t.Cost
			p.Instructions[i].Callee = t.costliestCallee()
		}
		j.result.Parts = append(j.result.Parts, p.Part)
	}
	slices.SortStableFunc(j.result.Parts, func(a, b Part) int { return cmp.Compare(b.Total, a.Total) })
}
