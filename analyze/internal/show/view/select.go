// Package view decides what a reader sees of a report, in no particular format.
//
// The terminal, Markdown and the page differ in how they draw, never in what a
// cell says or which findings lead, so those choices are made here, once.
package view

import (
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// Select returns the part of a report that is to be written: top rows of each
// table (0 for all), and with a table's name nothing but the tables of that
// name. A metric that is not a finite number becomes unavailable.
func Select(r *report.Report, top int, table string) (*report.Report, error) {
	if err := checkTable(r, table); err != nil {
		return nil, err
	}
	selected := *r
	selected.Sections = nil
	for _, section := range r.Sections {
		section.Tables = lists.Map(section.Tables, func(t report.Table) report.Table { return Cut(t, top) })
		if table != "" {
			section.Tables = lists.Filter(section.Tables, func(t report.Table) bool { return t.Name == table })
			if len(section.Tables) == 0 {
				continue
			}
			section.Metrics, section.Unavailable, section.Findings, section.Charts = nil, nil, nil, nil
		}
		selected.Sections = append(selected.Sections, withFiniteMetrics(section))
	}
	return &selected, nil
}

// TableNames lists the names of a report's tables, each once.
func TableNames(r *report.Report) []string {
	var names []string
	for _, section := range r.Sections {
		for _, table := range section.Tables {
			names = append(names, table.Name)
		}
	}
	return lists.Distinct(names)
}

func checkTable(r *report.Report, name string) error {
	names := TableNames(r)
	switch {
	case name == "" || slices.Contains(names, name):
		return nil
	case len(names) == 0:
		return errors.New("this report has no tables; leave out --table")
	}
	if nearest, ok := suggest.Nearest(name, names); ok && len(names) > 1 {
		return fmt.Errorf("this report has no table %q; did you mean %q? The choices are %s", name, nearest,
			units.List(names, 0))
	}
	return fmt.Errorf("this report has no table %q; the choices are %s", name, units.List(names, 0))
}

// Cut keeps the first top rows of a table that may be cut; 0 keeps all.
func Cut(table report.Table, top int) report.Table {
	if top > 0 {
		table.Rest = nil
	}
	if top > 0 && !table.Whole && len(table.Rows) > top {
		table.Omitted += len(table.Rows) - top
		table.Rows = table.Rows[:top]
	}
	return table
}

func withFiniteMetrics(section report.Section) report.Section {
	all := section.Metrics
	section.Metrics, section.Unavailable = nil, slices.Clip(section.Unavailable)
	for _, metric := range all {
		if !stats.Finite(metric.Value) ||
			slices.ContainsFunc(metric.Samples, func(v float64) bool { return !stats.Finite(v) }) {
			section.Unavailable = append(section.Unavailable, report.Unavailable{
				Name: metric.Name, State: report.Absent, Reason: "the result is not a finite number",
			})
			continue
		}
		if metric.Low == nil || metric.High == nil || !stats.Finite(*metric.Low) || !stats.Finite(*metric.High) {
			metric.Low, metric.High = nil, nil
		}
		section.Metrics = append(section.Metrics, metric)
	}
	return section
}
