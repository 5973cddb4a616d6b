package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// Section is a section of a report, with the part of its identity that a reader needs.
type Section struct {
	*report.Section
	Index    int // in the report
	Identity Identity
}

// MainMetrics are those that are no detail.
func (s Section) MainMetrics() []report.Metric {
	return lists.Filter(s.Metrics, func(m report.Metric) bool { return !m.Detail })
}

// showsFigures reports whether a brief document has a metric or a table of the section.
func (s Section) showsFigures() bool {
	return len(s.MainMetrics()) > 0 || slices.ContainsFunc(s.Tables, func(t report.Table) bool { return !t.Detail })
}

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

// Distinguish works out what tells the sections of a report apart.
// A field of the run that is the same wherever it appears tells nothing, nor
// does the clean pass unless the same analyzer also speaks of another.
func Distinguish(all []report.Section) []Section {
	sections := make([]Section, len(all))
	first, varies := map[string]string{}, map[string]bool{}
	probed := map[string]bool{}
	for i, section := range all {
		sections[i] = Section{&all[i], i, IdentityOf(&all[i])}
		for _, field := range sections[i].Identity {
			first[field.Name] = cmp.Or(first[field.Name], field.Value)
			varies[field.Name] = varies[field.Name] || field.Value != first[field.Name]
		}
		if section.Pass != "" && section.Pass != cleanPass {
			probed[section.Analyzer] = true
		}
	}
	sections = withoutFields(sections, func(s Section, field Field) bool {
		switch {
		case s.Labels[field.Name] != "":
			return false
		case field.Name == "pass":
			return !probed[s.Analyzer]
		}
		return !varies[field.Name]
	})
	// Some differ only in the file that they were read from.
	look := func(s Section) [3]string { return [3]string{s.Analyzer, s.Kind, s.Identity.String()} }
	for _, alike := range lists.GroupBy(sections, look) {
		for _, s := range alike {
			if len(alike) > 1 && s.Source != "" {
				sections[s.Index].Identity = append(s.Identity, Field{"source", s.Source, true})
			}
		}
	}
	return sections
}

const cleanPass = "clean"

// withoutFields gives copies of the sections with shorter identities.
func withoutFields(sections []Section, isNeedless func(Section, Field) bool) []Section {
	return lists.Map(sections, func(s Section) Section {
		s.Identity = lists.Filter(s.Identity, func(field Field) bool { return !isNeedless(s, field) })
		return s
	})
}

// withoutSoleLabels drops the labels that are the same in all sections of an
// analyzer. Its heading gives them once, and each finding need not.
func withoutSoleLabels(sections []Section) []Section {
	all, labelled := map[string]int{}, map[[3]string]int{}
	for _, s := range sections {
		if len(s.Metrics)+len(s.Tables)+len(s.Findings) == 0 {
			continue
		}
		all[s.Analyzer]++
		for name, value := range s.Labels {
			labelled[[3]string{s.Analyzer, name, value}]++
		}
	}
	return withoutFields(sections, func(s Section, field Field) bool {
		return labelled[[3]string{s.Analyzer, field.Name, field.Value}] == all[s.Analyzer]
	})
}

// withoutSolePasses drops the pass where an analyzer shows only one, and that
// goes without saying: the clean pass, or for a profile the one that sampled.
func withoutSolePasses(sections []Section) []Section {
	passes := map[string][]string{}
	for _, s := range sections {
		if s.Pass != "" && (s.showsFigures() || len(s.Findings) > 0) {
			passes[s.Analyzer] = slices.Compact(append(passes[s.Analyzer], s.Pass))
		}
	}
	return withoutFields(sections, func(s Section, field Field) bool {
		isSole := slices.Equal(passes[s.Analyzer], []string{s.Pass})
		return field.Name == "pass" && isSole && (s.Pass == cleanPass || s.PassImplied)
	})
}

// split gives what the identities of some sections share, and leaves each only what tells it apart.
func split(sections []Section) (shared Identity, apart []Section) {
	shared = lists.Filter(sections[0].Identity, func(field Field) bool {
		return !slices.ContainsFunc(sections, func(s Section) bool { return !slices.Contains(s.Identity, field) })
	})
	return shared, withoutFields(sections, func(_ Section, field Field) bool { return slices.Contains(shared, field) })
}

// fieldNames lists the fields that any of the identities has.
func fieldNames(identities []Identity) []string {
	return lists.Distinct(lists.Map(slices.Concat(identities...), func(field Field) string { return field.Name }))
}

// cells gives the value of each named field.
func (id Identity) cells(names []string) []Cell {
	cells := make([]Cell, len(names))
	for _, field := range id {
		cells[slices.Index(names, field.Name)].Text = Clean(field.Value)
	}
	return cells
}
