package viewer

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A functionID names a function in the page and its address. It comes from the function's name,
// so it holds under every transform, on both sides of a comparison and in a later run of the viewer.
type functionID int64

// noPlace is the index of a function that a tree lacks.
const noPlace = -1

// A catalogue has what the page is told about the functions of a profile, whatever the transforms.
type catalogue struct {
	places  []profile.Place // those of the untransformed tree by function, and then the markers that it lacks
	ids     map[profile.Place]functionID
	indexOf map[functionID]int // in places
	files   map[profile.Place]string
	namer   *shortname.Namer
	own     *profile.OwnCode
}

func (v *shownProfile) newCatalogue() *catalogue {
	c := &catalogue{namer: shortname.New(v.Profile)}
	var parts sync.WaitGroup
	parts.Go(func() { c.namer.Of("") }) // the first question makes it work out all names
	parts.Go(func() {
		c.own = v.ownCode()
		c.own.Place(profile.Place{})
	})
	c.places = slices.Clone(v.tree.Places)
	if marker := (profile.Place{Name: profile.NoOwnCodeName}); !slices.Contains(c.places, marker) {
		c.places = append(c.places, marker)
	}
	c.assignIDs()
	c.files = listFiles(v.Profile)
	parts.Wait()
	return c
}

// assignIDs hashes the module only where a name is in several, since two builds may name their binaries differently.
func (c *catalogue) assignIDs() {
	modules := c.modulesByName()
	c.hashPlaces(func(place profile.Place) bool { return place.Module != slices.Min(modules[place.Name]) })
}

// assignIDsBeside makes an id mean the same as on the other side of a comparison, which may have other namesakes.
func (c *catalogue) assignIDsBeside(other *catalogue) {
	modules := c.modulesByName()
	otherModules := other.modulesByName()
	isOnBothSides := map[string]bool{}
	for _, place := range other.places {
		isOnBothSides[place.Module] = true
	}
	c.hashPlaces(func(place profile.Place) bool {
		hasNamesakes := len(modules[place.Name]) > 1 || len(otherModules[place.Name]) > 1
		return hasNamesakes && isOnBothSides[place.Module]
	})
}

func (c *catalogue) modulesByName() map[string][]string {
	modules := make(map[string][]string, len(c.places))
	for _, place := range c.places {
		modules[place.Name] = append(modules[place.Name], place.Module)
	}
	return modules
}

func (c *catalogue) hashPlaces(needsModule func(profile.Place) bool) {
	c.ids = make(map[profile.Place]functionID, len(c.places))
	c.indexOf = make(map[functionID]int, len(c.places))
	for index, place := range c.places {
		key := place.Name
		if needsModule(place) {
			key += "\x00" + place.Module
		}
		id := hashToID(key)
		for c.has(id) {
			id++
		}
		c.ids[place] = id
		c.indexOf[id] = index
	}
}

func (c *catalogue) has(id functionID) bool {
	_, found := c.indexOf[id]
	return found
}

// hashToID never gives 0, and stays far below what a JavaScript number holds exactly.
func hashToID(key string) functionID {
	const ids = 999_999_999_989
	hash := fnv.New64a()
	hash.Write([]byte(key))
	return functionID(hash.Sum64()%ids + 1)
}

// listFiles returns the source file of each function that has one.
func listFiles(p *profile.Profile) map[profile.Place]string {
	files := map[profile.Place]string{}
	titles := p.Titles()
	for i := range p.Frames {
		frame := &p.Frames[i]
		for _, line := range frame.Lines {
			place := profile.Place{Name: titles[line.Function], Module: p.ModuleName(frame.Module)}
			if line.File != "" && files[place] == "" {
				files[place] = line.File
			}
		}
	}
	return files
}

// A placeInfo is a function as the page knows it.
type placeInfo struct {
	ID     functionID `json:"id"`
	Name   string     `json:"name"` // in full
	Short  string     `json:"short"`
	Module string     `json:"module"`
	File   string     `json:"file"`
	Own    bool       `json:"own"`
}

// describePlace takes a place of a tree by function or by line.
func (v *shownProfile) describePlace(place profile.Place) placeInfo {
	c := v.catalogue()
	place = profile.ByFunction(place)
	return placeInfo{
		ID:     c.ids[place],
		Name:   text.Printable(place.Name),
		Short:  text.Printable(cmp.Or(c.namer.Of(place.Name), place.Name)),
		Module: text.Printable(place.Module),
		File:   text.Printable(c.files[place]),
		Own:    c.own.Place(place),
	}
}

// idOf returns the id of a place of the tree by function.
func (v *shownProfile) idOf(place int) functionID { return v.catalogue().ids[v.tree.Places[place]] }

// placeOf returns the index of a function among the places of the tree by function, or noPlace.
func (v *shownProfile) placeOf(id functionID) int {
	c := v.catalogue()
	index, found := c.indexOf[id]
	if !found {
		return noPlace
	}
	if index < len(v.tree.Places) && v.tree.Places[index] == c.places[index] { // transforms move only markers
		return index
	}
	return slices.Index(v.tree.Places, c.places[index])
}

// finds reports whether a search in lower case finds a function: by a part of its name or of its file's name,
// or by all of its module's. Folders count only if the search has a slash, or short words would match too much.
func (c *catalogue) finds(search string, place profile.Place) bool {
	if strings.Contains(strings.ToLower(place.Name), search) || strings.EqualFold(place.Module, search) {
		return true
	}
	file := c.files[profile.ByFunction(place)]
	if !strings.ContainsAny(search, `/\`) {
		file = file[strings.LastIndexAny(file, `/\`)+1:]
	}
	return strings.Contains(strings.ToLower(file), search)
}
