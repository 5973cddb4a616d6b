package compare

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// treePeak is that of the processes which a section is about: the command's, or a service's. It may be nil.
func (m *Measurement) treePeak(about *Section) *report.Metric {
	isOwn := func(f figure) bool { return sameProcesses(f.section, about) }
	peak, _ := lists.Find(m.named(analyzer.TreePeakMemory), isOwn)
	return peak.Metric
}

func sameProcesses(a, b *Section) bool {
	return a.Labels[analyzer.ServiceLabel] == b.Labels[analyzer.ServiceLabel]
}

// isTree reports whether several processes make up the memory in any of the measurements.
func isTree(compared []*Measurement, about *Section) bool {
	return slices.ContainsFunc(compared, func(m *Measurement) bool {
		peak := m.treePeak(about)
		return peak != nil && !peak.Detail
	})
}

// isMemoryFigure reports whether a figure is the one by which the memory of its processes is judged.
// That is the tree's peak where it says more than peak_rss, and every measurement has it.
func (k *ranker) isMemoryFigure(f figure) bool {
	if f.Name != analyzer.TreePeakMemory && f.Name != analyzer.PeakRSS {
		return false
	}
	lacks := func(m *Measurement) bool { return m.treePeak(f.section) == nil }
	byTree := isTree(k.compared, f.section) && !slices.ContainsFunc(k.compared, lacks)
	return byTree == (f.Name == analyzer.TreePeakMemory)
}

// repeatsPeakRSS is true of the tree's peak where every measurement is of a single process.
func (k *ranker) repeatsPeakRSS(f figure) bool {
	return f.Name == analyzer.TreePeakMemory && len(k.limits[f.Metric]) == 0 && !isTree(k.compared, f.section)
}

// withdrawPeakRSSGain makes a gain of the largest process unclear if the tree does not share it.
// The work may just have been split among more processes.
func (p *pair) withdrawPeakRSSGain() {
	for _, c := range p.changes {
		if c.to.Name != analyzer.PeakRSS || c.verdict != Better {
			continue
		}
		treeGains := slices.ContainsFunc(p.changes, func(tree *change) bool {
			return tree.to.Name == analyzer.TreePeakMemory && sameProcesses(tree.to.section, c.to.section) &&
				tree.verdict == Better
		})
		if !treeGains && isTree([]*Measurement{p.baseline, p.candidate}, c.to.section) {
			c.verdict, c.whyUnclear = unclear, largestProcessOnly
		}
	}
}

// warnOfTree tells of a max on peak_rss that the tree is past.
func (g *gate) warnOfTree(m *Measurement, f figure, most float64) {
	tree := m.treePeak(f.section)
	if f.Name != analyzer.PeakRSS || tree == nil || tree.Highest <= most {
		return
	}
	g.findings = append(g.findings, treePastLimit.Of(
		fmt.Sprintf("The limit on %s is for the largest process, and all processes of %s together are past it.",
			f.name(), m.label()),
		"they held "+units.Bytes(tree.Highest)))
}
