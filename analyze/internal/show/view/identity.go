package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
)

// Field is one part of what a section is about.
type Field struct {
	Name, Value string
	// Bare values say enough without their name.
	Bare bool
}

// Identity is what a section is about. Empty fields are left out.
type Identity []Field

// IdentityOf lists a section's identity, from the general to the particular.
func IdentityOf(section *report.Section) Identity {
	identity := Identity{{"workload", section.Workload, true}}
	for _, name := range slices.Sorted(maps.Keys(section.Params)) {
		identity = append(identity, Field{name, section.Params[name], false})
	}
	identity = append(identity,
		Field{"variant", section.Variant, true}, Field{"pass", section.Pass, false}, Field{"host", section.Host, false})
	for _, name := range slices.Sorted(maps.Keys(section.Labels)) {
		identity = append(identity, Field{name, section.Labels[name], false})
	}
	return slices.DeleteFunc(identity, func(f Field) bool { return f.Value == "" })
}

func (id Identity) String() string {
	parts := make([]string, len(id))
	for i, field := range id {
		parts[i] = field.Value
		if !field.Bare {
			parts[i] = field.Name + "=" + field.Value
		}
	}
	return Clean(strings.Join(parts, " "))
}

// Distinguish gives each section the part of its identity that a reader needs.
// A field of the run that is the same wherever it appears tells nothing, nor
// does the clean pass unless the same analyzer also speaks of another.
func Distinguish(sections []report.Section) []Identity {
	identities := make([]Identity, len(sections))
	first, varies := map[string]string{}, map[string]bool{}
	probed := map[string]bool{}
	for i := range sections {
		identities[i] = IdentityOf(&sections[i])
		for _, field := range identities[i] {
			if value, seen := first[field.Name]; !seen {
				first[field.Name] = field.Value
			} else if value != field.Value {
				varies[field.Name] = true
			}
		}
		if pass := sections[i].Pass; pass != "" && pass != cleanPass {
			probed[sections[i].Analyzer] = true
		}
	}
	for i, section := range sections {
		identities[i] = slices.DeleteFunc(identities[i], func(field Field) bool {
			if _, isLabel := section.Labels[field.Name]; isLabel {
				return false
			}
			if field.Name == "pass" {
				return !probed[section.Analyzer]
			}
			return !varies[field.Name]
		})
	}
	addSources(sections, identities)
	return identities
}

const cleanPass = "clean"

// addSources tells apart the sections that differ only in the file they were read from.
func addSources(sections []report.Section, identities []Identity) {
	alike := map[[3]string][]int{}
	for i, section := range sections {
		key := [3]string{section.Analyzer, section.Kind, identities[i].String()}
		alike[key] = append(alike[key], i)
	}
	for _, group := range alike {
		for _, i := range group {
			if len(group) > 1 && sections[i].Source != "" {
				identities[i] = append(identities[i], Field{"source", sections[i].Source, true})
			}
		}
	}
}

// withoutSoleLabels drops the labels that are the same in all sections of an
// analyzer. Its heading gives them once, and each finding need not.
func withoutSoleLabels(sections []report.Section, identities []Identity) []Identity {
	firsts, varies := map[string]map[string]string{}, map[[2]string]bool{}
	for _, section := range sections {
		if len(section.Metrics)+len(section.Tables)+len(section.Findings) == 0 {
			continue
		}
		first, seen := firsts[section.Analyzer]
		if !seen {
			first, firsts[section.Analyzer] = section.Labels, section.Labels
		}
		for _, labels := range []map[string]string{first, section.Labels} {
			for name := range labels {
				if first[name] != section.Labels[name] {
					varies[[2]string{section.Analyzer, name}] = true
				}
			}
		}
	}
	shorter := make([]Identity, len(sections))
	for i, section := range sections {
		shorter[i] = slices.DeleteFunc(slices.Clone(identities[i]), func(field Field) bool {
			_, isLabel := section.Labels[field.Name]
			return isLabel && !varies[[2]string{section.Analyzer, field.Name}]
		})
	}
	return shorter
}

// withoutSolePasses drops the pass where an analyzer shows only one, and that
// goes without saying: the clean pass, or for a profile the one that sampled.
func withoutSolePasses(sections []report.Section, identities []Identity) []Identity {
	passes := map[string][]string{}
	for i, section := range sections {
		if section.Pass != "" && (showsFigures(&sections[i]) || len(section.Findings) > 0) {
			passes[section.Analyzer] = appendNew(passes[section.Analyzer], section.Pass)
		}
	}
	shorter := slices.Clone(identities)
	for i, section := range sections {
		if sole := passes[section.Analyzer]; len(sole) == 1 && sole[0] == section.Pass &&
			(sole[0] == cleanPass || section.PassImplied) {
			shorter[i] = slices.DeleteFunc(slices.Clone(identities[i]), func(f Field) bool { return f.Name == "pass" })
		}
	}
	return shorter
}

// split separates what several identities share from what tells them apart.
func split(identities []Identity) (shared Identity, own []Identity) {
	for _, field := range identities[0] {
		if !slices.ContainsFunc(identities, func(id Identity) bool { return !slices.Contains(id, field) }) {
			shared = append(shared, field)
		}
	}
	for _, identity := range identities {
		own = append(own, slices.DeleteFunc(slices.Clone(identity), func(f Field) bool {
			return slices.Contains(shared, f)
		}))
	}
	return shared, own
}

// fieldNames lists the fields that any of the identities has.
func fieldNames(identities []Identity) []string {
	var names []string
	for _, identity := range identities {
		for _, field := range identity {
			names = appendNew(names, field.Name)
		}
	}
	return names
}

// cells gives the value of each named field.
func (id Identity) cells(names []string) []Cell {
	cells := make([]Cell, len(names))
	for _, field := range id {
		cells[slices.Index(names, field.Name)].Text = Clean(field.Value)
	}
	return cells
}
