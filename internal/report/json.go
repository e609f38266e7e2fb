package report

import (
	"encoding/hex"
	"encoding/json"
	"io"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

type document struct {
	Samples   int            `json:"samples"`
	Lost      uint64         `json:"lost"`
	Throttled uint64         `json:"throttled"`
	Events    []event        `json:"events"`
	Stacks    map[string]int `json:"stacks"`
	Findings  []finding      `json:"findings"` // of the first event
	Modules   []module       `json:"modules"`
	Functions []function     `json:"functions"` // of the first event
	views                    // of the first event
}

type event struct {
	Name    string `json:"name"`
	Unit    string `json:"unit"`
	Samples int    `json:"samples"`
	Weight  uint64 `json:"weight"`
	// Each further event has these of its own.
	Findings  []finding  `json:"findings,omitempty"`
	Functions []function `json:"functions,omitempty"`
	views
}

type finding struct {
	Samples int      `json:"samples"`
	Cause   string   `json:"cause"`
	Remedy  string   `json:"remedy"`
	Weight  uint64   `json:"weight"`
	Trifle  bool     `json:"trifle,omitempty"`
	Modules []string `json:"modules,omitempty"` // paths
}

type module struct {
	Path       string   `json:"path"`
	ID         string   `json:"id"`
	Status     string   `json:"status"`
	Reason     string   `json:"reason"`
	Remedy     string   `json:"remedy,omitempty"`
	Unverified bool     `json:"unverified,omitempty"`
	Files      []string `json:"files,omitempty"`
}

type place struct {
	Name   string `json:"name"`
	Module string `json:"module"`
	File   string `json:"file,omitempty"`
	Line   uint32 `json:"line,omitempty"`
}

type function struct {
	place
	Shared  bool   `json:"shared,omitempty"`
	Self    uint64 `json:"self"`
	Total   uint64 `json:"total"`
	Callers []call `json:"callers,omitempty"`
	Callees []call `json:"callees,omitempty"`
}

type call struct {
	place
	Weight uint64 `json:"weight"`
}

// JSON writes all rows and all findings.
func JSON(w io.Writer, p *profile.Profile, options Options) error {
	q := options.quality(p, 0)
	d := document{
		Lost:      p.Lost,
		Throttled: p.Throttled,
		Stacks:    map[string]int{profile.Complete.String(): 0},
		Events:    []event{},
		Findings:  findings(p, q),
		Modules:   modules(p, q),
		Functions: []function{},
	}
	d.countStacks(p)
	s := newSubject(p, options)
	for id, e := range p.Events {
		entry := event{Name: e.Name, Unit: e.Unit, Samples: e.Samples, Weight: e.Weight}
		v := s.view(id)
		rows := functions(codeOnly(v.weights().Costs(s.rowPlaces(), func(int) bool { return true })), s.shared())
		if id == 0 {
			d.Functions = rows
			d.views = v.asJSON()
		} else {
			entry.Functions = rows
			entry.views = v.asJSON()
			entry.Findings = findings(p, options.quality(p, id))
		}
		d.Events = append(d.Events, entry)
	}
	return writeJSON(w, d)
}

func functions(costs []*profile.Cost, shared map[profile.Place]bool) []function {
	list := make([]function, len(costs))
	for i, cost := range costs {
		list[i] = function{
			place:   place(cost.Place),
			Shared:  shared[profile.ByFunction(cost.Place)],
			Self:    cost.Self,
			Total:   cost.Total,
			Callers: calls(cost.Callers),
			Callees: calls(cost.Callees),
		}
	}
	return list
}

func calls(list []profile.Call) []call {
	out := make([]call, len(list))
	for i, c := range list {
		out[i] = call{place(c.Other.Place), c.Weight}
	}
	return out
}

func findings(p *profile.Profile, q quality.Report) []finding {
	list := []finding{}
	for _, f := range q.Findings {
		entry := finding{Samples: f.Samples, Cause: f.Cause, Remedy: f.Remedy, Weight: f.Weight, Trifle: f.Trifle}
		for _, id := range f.Modules {
			entry.Modules = append(entry.Modules, p.Modules[id].Path)
		}
		list = append(list, entry)
	}
	return list
}

func modules(p *profile.Profile, q quality.Report) []module {
	list := []module{}
	remedies := ModuleRemedies(p, q)
	for id, m := range p.Modules {
		if m.Unverified && m.Reason == "" {
			m.Reason = "unverified: the recording has no build id for it"
		}
		list = append(list, module{
			Path: m.Path, ID: hex.EncodeToString(m.ID), Status: m.Status.String(),
			Reason: m.Reason, Remedy: remedies[id], Unverified: m.Unverified, Files: m.Files,
		})
	}
	return list
}

// countStacks counts the recorded samples of all events.
func (d *document) countStacks(p *profile.Profile) {
	var stops [profile.StopCount]int
	for i := range p.Samples {
		if s := &p.Samples[i]; s.Flags&profile.Derived == 0 {
			stops[s.Stop] += s.Count()
		}
	}
	for stop, count := range stops {
		if count > 0 {
			d.Samples += count
			d.Stacks[profile.Stop(stop).String()] = count
		}
	}
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
