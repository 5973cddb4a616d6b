package compare

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Measurement is what was measured of one variant on one host, or of loose files.
type Measurement struct {
	resolved.Key // without a pass
	Host         string
	Run          *rundir.Run        // nil for loose files
	Series       []*resolved.Series // its passes, the clean one first
	// Executions are those that count. Failed counts the others, but for warm-ups.
	Executions []*rundir.Execution
	Failed     int
	Sections   []Section
}

// Section is an analyzer's section, with its keyed tables averaged over all executions.
type Section struct {
	report.Section
	// Facts, Observed and Clock are those of the typical execution.
	Facts    facts.Facts
	Observed []observed.Source
	Clock    *observed.Clock
	Tallies  []Tally
	Flames   []chart.Flame // means over the executions, as the tallies are
	// Method, Stem and SelfTimed are those of analyzer.Result.
	Method, Stem string
	SelfTimed    bool
}

// figure is a metric in its section.
type figure struct {
	section *Section
	*report.Metric
}

// figures lists all metrics in the order of the report.
func (m *Measurement) figures() []figure {
	var all []figure
	for i := range m.Sections {
		section := &m.Sections[i]
		for j := range section.Metrics {
			all = append(all, figure{section, &section.Metrics[j]})
		}
	}
	return all
}

// named lists the figures of one name, in all passes.
func (m *Measurement) named(name string) []figure {
	return lists.Filter(m.figures(), func(f figure) bool { return f.Name == name })
}

// metric finds a metric of one pass, or gives nil.
func (m *Measurement) metric(pass, name string) *report.Metric {
	for _, section := range m.Sections {
		for i, metric := range section.Metrics {
			if section.Pass == pass && metric.Name == name {
				return &section.Metrics[i]
			}
		}
	}
	return nil
}

func (m *Measurement) cleanMetric(name string) *report.Metric {
	return m.metric(resolved.CleanPass, name)
}

// isClean is true of the clean pass, and of loose files, which have no pass.
func isClean(pass string) bool { return pass == "" || pass == resolved.CleanPass }

// series is one pass of the recipe, or an empty series if there is no such pass.
func (m *Measurement) series(pass string) *resolved.Series {
	for _, series := range m.Series {
		if series.Pass == cmp.Or(pass, resolved.CleanPass) {
			return series
		}
	}
	return new(resolved.Series)
}

func (m *Measurement) cleanSeries() *resolved.Series { return m.series(resolved.CleanPass) }

// recipeMetric is the recipe's definition of a metric from the output, or nil.
func (m *Measurement) recipeMetric(name string) *resolved.Metric {
	for _, series := range m.Series {
		for i, metric := range series.Metrics {
			if metric.Name == name {
				return &series.Metrics[i]
			}
		}
	}
	return nil
}

// measured reports whether the clean pass gave anything to judge.
func (m *Measurement) measured() bool {
	first, _ := m.idRange(resolved.CleanPass)
	return m.Run == nil || first != 0
}

// idRange gives the ids of the first and last execution of a pass, or 0 if it has none.
func (m *Measurement) idRange(pass string) (first, last int) {
	for _, execution := range m.Executions {
		if execution.Pass == cmp.Or(pass, resolved.CleanPass) {
			first = cmp.Or(first, execution.ID)
			last = execution.ID
		}
	}
	return first, last
}

// selfTimed reports whether the program of a run chose its own iteration count.
func (m *Measurement) selfTimed() bool {
	return m.Run != nil && slices.ContainsFunc(m.figures(), func(f figure) bool {
		return f.section.SelfTimed || f.Better != "" && analyzer.IsTimePerOperation(f.Unit)
	})
}

// wasStopped reports whether perfrig decided when an execution of the clean pass was over.
func (m *Measurement) wasStopped() bool {
	isStopped := func(e *rundir.Execution) bool { return isClean(e.Pass) && e.Outcome == rundir.Stopped }
	return m.cleanSeries().Attach != nil || slices.ContainsFunc(m.Executions, isStopped)
}

// interleaved reports whether two measurements took turns in a pass, so that their rounds are pairs.
// The recipe's word is not enough: a pass with a build of its own runs in one piece, and so
// did the points of a matrix in some stored runs.
func interleaved(a, b *Measurement, pass string) bool {
	if a.Run == nil || a.Run != b.Run || a.Host != b.Host {
		return false
	}
	if a.series(pass).Order == resolved.Fixed || b.series(pass).Order == resolved.Fixed {
		return false
	}
	firstA, lastA := a.idRange(pass)
	firstB, lastB := b.idRange(pass)
	return firstA == lastA || firstB == lastB || firstA < lastB && firstB < lastA
}

// label names the measurement in a message.
func (m *Measurement) label() string {
	if m.Run == nil {
		return "the candidate"
	}
	if m.Host != "" && m.Host != rundir.LocalHost {
		return m.Label() + " on " + m.Host
	}
	return m.Label()
}

// section starts a section of a comparison about the measurement.
func (m *Measurement) section(title string) report.Section {
	return report.Section{
		Analyzer: Name, Title: title, Workload: m.Workload, Params: m.Params, Variant: m.Variant, Host: m.Host,
	}
}

// row starts a row about the measurement.
func (m *Measurement) row() report.Row {
	return analyzer.Sparse(report.Row{"workload": m.Workload, "params": m.Params, "variant": m.Variant, "host": m.Host})
}

// rowOf starts a row about one of the measurement's figures.
func (m *Measurement) rowOf(f figure) report.Row {
	row := m.row()
	row["analyzer"], row["pass"], row["labels"] = f.section.Analyzer, f.section.Pass, f.section.Labels
	row["metric"] = f.Name
	return analyzer.Sparse(row)
}

// byWorkload gathers the variants of each workload and point of a matrix.
func byWorkload(measurements []*Measurement) [][]*Measurement {
	return lists.GroupBy(measurements, (*Measurement).WorkloadID)
}
