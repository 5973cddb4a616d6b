package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/units"
)

// pair is the comparison of a candidate with its baseline.
type pair struct {
	match
	settings Settings
	sections []sectionPair // those that both have
	changes  []*change     // in order of rank
	// lost is what only the baseline has, and gained what only the candidate has.
	// otherUnit holds the baseline's metrics that the candidate has in another unit.
	lost, gained, otherUnit []figure
}

type sectionPair struct{ baseline, candidate *Section }

// newPair lines the metrics of a match up. They have no verdicts yet.
func newPair(m match, settings Settings) *pair {
	p := &pair{match: m, settings: settings}
	p.matchSections()
	ranks := newRanker(m.candidate, settings, m.baseline)
	for _, both := range p.sections {
		p.matchMetrics(both, ranks)
	}
	p.markNamesakes()
	slices.SortStableFunc(p.changes, func(a, b *change) int { return cmp.Compare(a.rank, b.rank) })
	return p
}

func (p *pair) withinRun() bool { return p.candidate.Run != nil && p.baseline.Run == p.candidate.Run }

func (p *pair) matchSections() {
	id := func(s *Section) string { return fmt.Sprintf("%q %q %q", s.Analyzer, s.Pass, s.Labels) }
	if p.candidate.Run == nil && oneSectionEach(p.baseline) && oneSectionEach(p.candidate) {
		id = func(s *Section) string { return s.Analyzer } // the user chose these two files, whatever their labels
	}
	waiting := map[string][]*Section{}
	for i := range p.baseline.Sections {
		section := &p.baseline.Sections[i]
		waiting[id(section)] = append(waiting[id(section)], section)
	}
	matched := map[*Section]bool{}
	for i := range p.candidate.Sections {
		section := &p.candidate.Sections[i]
		partners := waiting[id(section)]
		if len(partners) > 0 {
			p.sections = append(p.sections, sectionPair{partners[0], section})
			waiting[id(section)] = partners[1:]
			matched[partners[0]], matched[section] = true, true
		}
	}
	isMatched := func(f figure) bool { return matched[f.section] }
	p.lost = slices.DeleteFunc(p.baseline.figures(), isMatched)
	p.gained = slices.DeleteFunc(p.candidate.figures(), isMatched)
}

// oneSectionEach reports whether no analyzer gave more than one section.
func oneSectionEach(m *Measurement) bool {
	return len(lists.GroupBy(m.Sections, func(s Section) string { return s.Analyzer })) == len(m.Sections)
}

func (p *pair) matchMetrics(both sectionPair, ranks *ranker) {
	paired := interleaved(p.baseline, p.candidate, both.candidate.Pass)
	waiting := map[string]*report.Metric{}
	for i, metric := range both.baseline.Metrics {
		waiting[both.rename(metric.Name)] = &both.baseline.Metrics[i]
	}
	for i := range both.candidate.Metrics {
		to := figure{both.candidate, &both.candidate.Metrics[i]}
		from := figure{both.baseline, waiting[to.Name]}
		delete(waiting, to.Name)
		role := ranks.roleOf(to)
		switch {
		case role.declared.Overhead, ranks.repeatsPeakRSS(to):
		case from.Metric == nil:
			p.gained = append(p.gained, to)
		case from.Unit != to.Unit:
			p.otherUnit = append(p.otherUnit, from)
		default:
			p.changes = append(p.changes,
				&change{role: role, from: from, to: to, paired: paired, tolerance: p.settings.Tolerance})
		}
	}
	for _, metric := range both.baseline.Metrics {
		from := waiting[both.rename(metric.Name)]
		if from != nil && !p.settings.declaration(p.baseline, metric.Name).Overhead {
			p.lost = append(p.lost, figure{both.baseline, from})
		}
	}
}

// rename gives a metric of the baseline the name that the candidate would give it.
func (s sectionPair) rename(name string) string {
	if s.baseline.Stem == "" || s.candidate.Stem == "" {
		return name
	}
	return strings.Replace(name, s.baseline.Stem, s.candidate.Stem, 1)
}

// markNamesakes finds the changes whose names need their labels to be told apart.
func (p *pair) markNamesakes() {
	nameInPass := func(c *change) string { return c.to.Name + " " + c.to.section.Pass }
	for _, namesakes := range lists.GroupBy(p.changes, nameInPass) {
		for _, c := range namesakes {
			c.labelled = len(namesakes) > 1
		}
	}
}

// name is for people.
func (c *change) name() string {
	if c.labelled {
		return c.to.name()
	}
	return qualified(c.to.Name, nil, c.to.section.Pass)
}

// name adds to the metric's name what tells its section from others.
func (f figure) name() string { return qualified(f.Name, f.section.Labels, f.section.Pass) }

// Labelled is a metric's name with the labels of its section, as in "wall_time of service=db".
func Labelled(name string, labels map[string]string) string {
	if len(labels) == 0 {
		return name
	}
	return resolved.Key{Workload: name + " of", Params: labels}.WorkloadID()
}

func qualified(name string, labels map[string]string, pass string) string {
	name = Labelled(name, labels)
	if !isClean(pass) {
		name += " in pass " + pass
	}
	return name
}

// listNames gives the first few names of some figures.
func listNames(figures []figure) string { return units.List(lists.Map(figures, figure.name), listed) }
