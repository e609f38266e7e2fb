package quality

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/profile"
)

// evidence is what shows a cause in the samples of one setting (a recorder and a runtime),
// or of several that call for the same remedy.
type evidence struct {
	cause
	tally
	symptoms symptoms
	setting  remedy.Setting
	modules  map[profile.ModuleID]uint64 // with weights to order them by
}

func (e *evidence) merge(other *evidence) {
	e.add(other.tally)
	e.symptoms |= other.symptoms
	for module, weight := range other.modules {
		e.modules[module] += weight
	}
}

func (e *evidence) heaviestModules() []profile.ModuleID {
	return slices.SortedFunc(maps.Keys(e.modules), func(a, b profile.ModuleID) int {
		return cmp.Or(cmp.Compare(e.modules[b], e.modules[a]), cmp.Compare(a, b))
	})
}

// A diagnosis gathers the evidence for each cause in each setting.
type diagnosis struct {
	*census
	found   []map[cause]*evidence // by setting
	counted []*evidence           // to which the present class has added its samples
}

func (c *census) findings() []Finding {
	d := &diagnosis{census: c, found: make([]map[cause]*evidence, len(c.settings))}
	for class := range c.classes {
		d.examine(class)
	}
	weights := c.moduleWeights()
	c.visitFaults(func(setting int32, f fault, module profile.ModuleID) {
		modules := d.evidenceFor(setting, causeOfState(f.state)).modules
		modules[module] = max(modules[module], weights[module])
	})
	return d.mergeIntoFindings()
}

func (d *diagnosis) evidenceFor(setting int32, c cause) *evidence {
	if d.found[setting] == nil {
		d.found[setting] = map[cause]*evidence{}
	}
	e := d.found[setting][c]
	if e == nil {
		e = &evidence{cause: c, setting: d.settings[setting], modules: map[profile.ModuleID]uint64{}}
		d.found[setting][c] = e
	}
	return e
}

// blame counts the samples of a class towards a cause, once however many symptoms they have.
func (d *diagnosis) blame(class sampleClass, c cause, shown symptoms) *evidence {
	e := d.evidenceFor(class.setting, c)
	e.symptoms |= shown
	if !slices.Contains(d.counted, e) {
		d.counted = append(d.counted, e)
		e.add(*d.classes[class])
	}
	return e
}

// examine blames each thing that is amiss in a class on its cause.
func (d *diagnosis) examine(class sampleClass) {
	d.counted = d.counted[:0]
	for index := range class.marks.faults {
		f := d.stacks.faults[index]
		d.blame(class, causeOfState(f.state), f.symptom)
	}
	// The program that started the recorded one is in no mapping, and nothing can be done about it.
	isLauncher := class.stop == profile.InExec && class.outermost == profile.NoModule
	if class.marks&unmapped != 0 && !isLauncher {
		d.blame(class, d.causeOfUnmapped(class), unnamed)
	}
	if class.flags&profile.SkipsCaller != 0 {
		d.blame(class, causeOfSkip(class), skipsCaller)
	}
	if class.stop != profile.Complete && class.stop != profile.Joined {
		d.examineStop(class)
	}
}

func (d *diagnosis) examineStop(class sampleClass) {
	c, blamesModule := d.causeOfStop(class)
	shown := endsEarly
	if class.stop == profile.JoinedInPart {
		shown |= inferred
	}
	e := d.blame(class, c, shown)
	if blamesModule && class.outermost != profile.NoModule {
		e.modules[class.outermost] += d.classes[class].weight
	}
}

// mergeIntoFindings puts the evidence in words. Settings that call for the same remedy share a finding.
func (d *diagnosis) mergeIntoFindings() (findings []Finding) {
	type advised struct {
		cause
		remedy string
	}
	merged := map[advised]*evidence{}
	for _, found := range d.found {
		for _, e := range found {
			if e.symptoms == 0 {
				continue
			}
			key := advised{e.cause, d.remedy(e)}
			if merged[key] == nil {
				merged[key] = e
			} else {
				merged[key].merge(e)
			}
		}
	}
	for key, e := range merged {
		findings = append(findings, d.findingOf(e, key.remedy))
	}
	return findings
}
