package view

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// IntervalOf prints a metric's interval. It is empty if there is none, or if that has no width.
func IntervalOf(metric report.Metric) string {
	if metric.Low == nil || *metric.Low == *metric.High {
		return ""
	}
	return Interval(*metric.Low, *metric.High, metric.Unit)
}

// MetricList shows the metrics of one section, a row each.
func MetricList(metrics []report.Metric) Grid {
	table := report.Table{Columns: []report.Column{
		{Name: "metric"}, {Name: "value", UnitFrom: "unit"}, {Name: intervalHead}, {Name: "runs", Detail: true},
	}}
	averaged := false
	for _, metric := range metrics {
		row := report.Row{"metric": metric.Name, "value": metric.Value, "unit": metric.Unit}
		row[intervalHead] = IntervalOf(metric)
		if len(metric.Samples) > 1 {
			row["runs"], averaged = len(metric.Samples), true
		}
		table.Rows = append(table.Rows, row)
	}
	grid := GridOf(&table)
	grid.Headless, grid.Flows, grid.Claim = !averaged, !averaged, 8
	grid.Ranking = false // the last metric may matter most
	if averaged {
		grid.Columns[1].Name = "mean"
	}
	return grid
}

// MetricMatrix sets the main metrics of several sections against each other: a row for each section, or a column
// each when they are few and the metrics many. It is of use only if they share a metric.
func MetricMatrix(sections []Section) (grid Grid, haveShared bool) {
	const fewSections, manyMetrics = 3, 5
	sections = lists.Filter(sections, func(s Section) bool { return len(s.MainMetrics()) > 0 })
	var all []string
	for _, metric := range slices.Concat(lists.Map(sections, Section.MainMetrics)...) {
		all = append(all, metric.Name)
		if IntervalOf(metric) != "" {
			grid.Title = "mean ± 95% interval"
		}
	}
	names := lists.Distinct(all)
	if len(sections) < 2 || len(names) == len(all) {
		return grid, false
	}
	_, sections = split(sections)
	if len(sections) <= fewSections && len(names) >= manyMetrics {
		grid.Claim, grid.Columns = 8, []Column{{Name: "metric"}}
		for _, section := range sections {
			grid.Columns = append(grid.Columns, Column{Name: section.Identity.String(), Numeric: true})
		}
		for _, name := range names {
			cells := lists.Map(sections, func(s Section) Cell { return s.metricCell(name) })
			grid.Rows = append(grid.Rows, slices.Insert(cells, 0, Cell{Text: Clean(name)}))
		}
		return grid, true
	}
	grid.Claim = 2
	fields := fieldNames(lists.Map(sections, func(s Section) Identity { return s.Identity }))
	grid.Columns = lists.Map(fields, func(name string) Column { return Column{Name: Clean(name)} })
	for i, name := range names {
		grid.Columns = append(grid.Columns, Column{Name: Clean(name), Numeric: true, Detail: i > 1})
	}
	for _, section := range sections {
		grid.Rows = append(grid.Rows, append(section.Identity.cells(fields), lists.Map(names, section.metricCell)...))
	}
	return grid, true
}

func (s Section) metricCell(name string) Cell {
	metric, found := lists.Find(s.Metrics, func(m report.Metric) bool { return m.Name == name && !m.Detail })
	if !found {
		return Cell{Text: noFigure, Tone: Faint}
	}
	return Cell{Text: Quantity(metric.Value, metric.Unit) + margin(metric), Value: &metric.Value}
}

// margin is the longer side of the interval. It is relative where that is
// short and cannot be mistaken: a percentage of a percentage could be, and
// "±128%" makes a reader stumble.
func margin(metric report.Metric) string {
	if IntervalOf(metric) == "" {
		return ""
	}
	side := max(*metric.High-metric.Value, metric.Value-*metric.Low)
	if metric.Unit == report.Percent || side >= 0.995*math.Abs(metric.Value) {
		return " ±" + Quantity(side, metric.Unit)
	}
	share := 100 * side / math.Abs(metric.Value)
	if share >= 10 {
		return " ±" + Exact(math.Round(share)) + "%"
	}
	return " ±" + Quantity(share, report.Percent)
}
