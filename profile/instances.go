package profile

import "strings"

// Rust's older names are the same for all instances of a generic function, but for a hash that is not shown.

// rustHash returns the hash in such a mangled name, or "" for any other name.
func rustHash(mangled string) string {
	const marker, digits = "17h", 16
	if !strings.HasPrefix(mangled, "_ZN") {
		return ""
	}
	if !strings.HasSuffix(mangled, "E") && strings.Contains(mangled, ".") { // a suffix such as ".llvm.123"
		if end := strings.LastIndex(mangled, "E."); end > 0 {
			mangled = mangled[:end+1]
		}
	}
	start := len(mangled) - len("E") - digits
	if start < 0 || !strings.HasSuffix(mangled[:start], marker) {
		return ""
	}
	hash := mangled[start : start+digits]
	if strings.Trim(hash, "0123456789abcdef") != "" {
		return ""
	}
	return hash
}

// An instance is a function with such a hash.
type instance struct {
	function FunctionID
	module   ModuleID
	hash     string
}

// tellInstancesApart adds type arguments, or else hashes, to the titles that several instances of one module share.
func (p *Profile) tellInstancesApart(titles []string) {
	var instances []instance
	for i := range p.Functions {
		if hash := rustHash(p.Functions[i].SystemName); hash != "" {
			instances = append(instances, instance{function: FunctionID(i), module: p.Functions[i].Module, hash: hash})
		}
	}
	for _, alike := range groupBy(instances, func(i instance) string { return titles[i.function] }) {
		if len(alike) > 1 {
			p.entitleInstances(alike, titles)
		}
	}
}

func (p *Profile) entitleInstances(alike []instance, titles []string) {
	// Each crate has its own hash for one instance, so the arguments are the better mark.
	marks := map[string]string{}
	for _, i := range alike {
		origin := p.Functions[i.function].Origin.Name
		if start := strings.IndexByte(origin, '<'); start > 0 {
			marks[i.hash] = "::" + origin[start:]
		} else if marks[i.hash] == "" {
			marks[i.hash] = " (h" + i.hash + ")"
		}
	}
	needed := false
	first := map[ModuleID]string{}
	for _, i := range alike {
		if first[i.module] == "" {
			first[i.module] = marks[i.hash]
		}
		needed = needed || first[i.module] != marks[i.hash]
	}
	if !needed {
		return
	}
	for _, i := range alike {
		name := p.Functions[i.function].Name
		titles[i.function] = name + marks[i.hash] + strings.TrimPrefix(titles[i.function], name)
	}
}
