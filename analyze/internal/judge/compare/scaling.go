package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/units"
)

// Up to wholeRows rows of a matrix or of hosts are shown whatever --top says.
const wholeRows = 32

// Scaling gives a table and plots for each workload that has a matrix.
func Scaling(measurements []*Measurement, settings Settings) []report.Section {
	points := lists.Filter(measurements, func(m *Measurement) bool { return len(m.Params) > 0 && m.measured() })
	var sections []report.Section
	for _, workload := range lists.GroupBy(points, func(m *Measurement) string { return m.Workload }) {
		m := newMatrix(workload)
		if len(m.lines) == len(workload) {
			continue // no line has two points
		}
		s := newScaling(m, settings)
		table := s.table()
		section := scalingAbout.Section(s.findings(), table)
		section.Kind, section.Title, section.Workload = s.axis, table.Title, workload[0].Workload
		if settings.Charts {
			section.Charts = m.charts(s.columns())
		}
		sections = append(sections, section)
	}
	return sections
}

// scaling sets the points of a matrix against the first of their line.
type scaling struct {
	matrix
	settings Settings
	// speeds names the metrics that show the workload's speed: the first of its own
	// figures that is a time or a rate, and wall time unless that is arbitrary.
	speeds []string
	// speedupOf is the metric of the table's speed-ups. It is empty if none shows the speed.
	speedupOf string
	// comparisons is how many speed-ups share the 5% of false alarms.
	comparisons int
}

func newScaling(m matrix, settings Settings) *scaling {
	s := &scaling{matrix: m, settings: settings}
	for _, l := range m.lines {
		s.comparisons += len(l.points) - 1
	}
	first := m.lines[0].points[0]
	ranks := newRanker(first, settings, m.lines[0].points[1:]...)
	for _, f := range first.figures() {
		isTime := f.Unit == report.Nanoseconds || analyzer.IsTimePerOperation(f.Unit)
		isSpeed := isTime || f.Better == report.Higher
		if isSpeed && isClean(f.section.Pass) && ranks.roleOf(f).rank == ownFigure {
			s.speeds, s.speedupOf = []string{f.Name}, f.Name
			break
		}
	}
	if ranks.timeShowsSpeed() {
		s.speeds = append(s.speeds, analyzer.WallTime)
		s.speedupOf = analyzer.WallTime
	}
	return s
}

// speedup is how many times as fast a point is as the first of its line.
type speedup struct {
	point            *Measurement
	metric           string
	times, low, high float64
	bounded          bool
	// isGain says that the interval lies above 1, and that drift cannot explain it.
	isGain bool
}

// speedup gives nil where there is none. With more copies there is more work, so their times give none.
func (s *scaling) speedup(l line, point *Measurement, metric string) *speedup {
	first := l.points[0]
	c := cleanChange(first, point, metric)
	sameWork := max(1, first.cleanSeries().Copies) == max(1, point.cleanSeries().Copies)
	if c.from.Metric == nil || c.to.Metric == nil || !sameWork {
		return nil
	}
	if c.to.Better != report.Higher {
		c.from, c.to = c.to, c.from // the ratio of two times is the other way round
	}
	c.paired = interleaved(first, point, resolved.CleanPass)
	c.measure(point.alpha(resolved.CleanPass, false) / float64(s.comparisons))
	if c.Baseline <= 0 {
		return nil
	}
	bounded := c.Bounded && point != first
	return &speedup{
		point: point, metric: metric, bounded: bounded,
		times: c.Candidate / c.Baseline, low: 1 + c.Low/100, high: 1 + c.High/100,
		isGain: bounded && c.Low > 0 && c.Percent >= max(c.floor(), s.settings.Tolerance),
	}
}

func (s *scaling) efficiency(l line, gain *speedup) float64 {
	return 100 * gain.times * s.at(l.points[0]) / s.at(gain.point)
}

// columns are the figures of the table that are worth a plot.
func (s *scaling) columns() []report.Column {
	points := s.lines[0].points
	columns := []report.Column{column.Time(analyzer.WallTime)}
	if total := points[len(points)-1].cleanMetric(analyzer.TotalThroughput); total != nil {
		columns = append(columns, report.Column{Name: total.Name, Unit: total.Unit})
	}
	return append(columns, s.ownColumns()...)
}

// ownColumns are the recipe's metrics, and the one that the speed-ups are of.
func (s *scaling) ownColumns() []report.Column {
	first := s.lines[0].points[0]
	columns := withRecipeColumns(nil, scalingTable, first)
	speed := first.cleanMetric(s.speedupOf)
	if speed != nil && speed.Name != analyzer.WallTime && first.recipeMetric(speed.Name) == nil {
		columns = append(columns, report.Column{Name: speed.Name, Unit: cmp.Or(speed.Unit, report.Count)})
	}
	return columns
}

func (s *scaling) table() report.Table {
	figures := append(s.ownColumns(), column.Text(analyzer.TotalThroughput))
	var rows []report.Row
	for _, l := range s.lines {
		for _, point := range l.points {
			row := s.row(l, point)
			addFigures(row, point, figures)
			rows = append(rows, row)
		}
	}
	table := scalingTable.Of(rows...)
	table.Title = "Scaling with " + s.axis
	table.Columns = slices.Insert(table.Columns, len(table.Columns)-1, s.ownColumns()...)
	table.Whole = len(rows) <= wholeRows
	return table
}

func (s *scaling) row(l line, point *Measurement) report.Row {
	row := analyzer.Sparse(report.Row{"series": l.name, "params": map[string]string{s.axis: point.Params[s.axis]}})
	gain := s.speedup(l, point, s.speedupOf)
	if gain == nil {
		return row
	}
	row["speedup"] = gain.times
	if gain.bounded {
		row["speedup_low"], row["speedup_high"] = gain.low, gain.high
	}
	if s.countsWorkers(l) {
		row["efficiency"] = s.efficiency(l, gain)
	}
	if s.speedupOf != analyzer.WallTime {
		row["speedup_of"] = s.speedupOf
	}
	return row
}

// findings says what more workers gained, where the matrix has a single line of them.
func (s *scaling) findings() []report.Finding {
	l := s.lines[0]
	if len(s.lines) > 1 || !s.countsWorkers(l) {
		return nil
	}
	var gains []*speedup
	for _, metric := range s.speeds {
		for _, point := range l.points[1:] {
			if gain := s.speedup(l, point, metric); gain != nil && gain.bounded {
				gains = append(gains, gain)
			}
		}
	}
	if len(gains) == 0 {
		return nil
	}
	best := slices.MinFunc(gains, func(a, b *speedup) int {
		return cmp.Or(
			lists.TrueFirst(a.isGain, b.isGain),
			cmp.Compare(slices.Index(s.speeds, a.metric), slices.Index(s.speeds, b.metric)),
			cmp.Compare(b.times, a.times))
	})
	first, at := s.nameOf(l.points[0]), s.nameOf(best.point)
	evidence := fmt.Sprintf("a speed-up of %s (%s to %s) at %s, for an efficiency of %s",
		units.Count(best.times), units.Count(best.low), units.Count(best.high), at,
		units.Percent(s.efficiency(l, best)))
	if best.metric != analyzer.WallTime {
		evidence = "in " + best.metric + ", " + evidence
	}
	if best.isGain {
		message := fmt.Sprintf("The best clear speed-up is at %s: %s times as fast as at %s.",
			at, units.Count(best.times), first)
		return []report.Finding{bestSpeedup.Of(message, evidence)}
	}
	next := "check that the program heeds " + s.axis +
		", and that the host has idle cores; more runs narrow the intervals"
	return []report.Finding{noSpeedup.Try(next).Of("Nothing is clearly faster than "+first+".", evidence)}
}

// withRecipeColumns adds a column for each metric of the recipe whose name is not yet taken, there or in the table.
func withRecipeColumns(columns []report.Column, table analyzer.Table, m *Measurement) []report.Column {
	for _, defined := range m.cleanSeries().Metrics {
		hasName := func(c report.Column) bool { return c.Name == defined.Name }
		if !slices.ContainsFunc(columns, hasName) && !slices.ContainsFunc(table.Columns, hasName) {
			declared, _ := analyzer.FromRecipe(defined)
			columns = append(columns, report.Column{Name: defined.Name, Unit: cmp.Or(declared.Unit, report.Count)})
		}
	}
	return columns
}

// addFigures fills in wall time, peak RSS, and the columns that are named after another metric of the clean pass.
func addFigures(row report.Row, m *Measurement, others []report.Column) {
	names := lists.Map(others, func(c report.Column) string { return c.Name })
	for _, name := range append(names, analyzer.WallTime, analyzer.PeakRSS) {
		if metric := m.cleanMetric(name); metric != nil {
			row[name] = metric.Value
		}
	}
}
