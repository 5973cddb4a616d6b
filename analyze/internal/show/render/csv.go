package render

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// CSV writes the metrics, or the tables of the given name as one. A listing or
// a comparison has no metrics, and gives its first table.
func CSV(w io.Writer, r *report.Report, table string) error {
	hasMetrics := slices.ContainsFunc(r.Sections, func(s report.Section) bool { return len(s.Metrics) > 0 })
	if names := view.TableNames(r); table == "" && !hasMetrics && len(names) > 0 {
		table = names[0]
	}
	records := metricRecords(r)
	if table != "" {
		records = tableRecords(r, table)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func identityColumns() []string {
	return []string{"analyzer", "workload", "params", "variant", "pass", "host", "labels", "source"}
}

func identityCells(s report.Section) []string {
	return record(s.Analyzer, s.Workload, s.Params, s.Variant, s.Pass, s.Host, s.Labels, s.Source)
}

func record(cells ...any) []string { return lists.Map(cells, csvField) }

func metricRecords(r *report.Report) [][]string {
	head := append(identityColumns(), "metric", "unit", "statistic", "value", "low", "high", "samples", "better")
	records := [][]string{head}
	for _, section := range r.Sections {
		for _, m := range section.Metrics {
			var low, high any
			if m.Low != nil {
				low, high = *m.Low, *m.High
			}
			own := record(m.Name, m.Unit, m.Statistic, m.Value, low, high, max(1, len(m.Samples)), m.Better)
			records = append(records, append(identityCells(section), own...))
		}
	}
	return records
}

// tableRecords puts in front of the table's own columns those parts of the
// identity in which the sections that hold it differ.
func tableRecords(r *report.Report, name string) [][]string {
	var columns []string
	var tables []report.Table
	var owners [][]string
	for _, section := range r.Sections {
		for _, table := range section.Tables {
			if table.Name == name {
				tables = append(tables, table)
				owners = append(owners, identityCells(section))
				columns = append(columns, lists.Map(table.Columns, func(c report.Column) string { return c.Name })...)
			}
		}
	}
	columns = lists.Distinct(columns)
	var differing []int
	var names []string
	for i, column := range identityColumns() {
		if slices.ContainsFunc(owners, func(owner []string) bool { return owner[i] != owners[0][i] }) {
			if slices.Contains(columns, column) {
				column = "section_" + column
			}
			differing = append(differing, i)
			names = append(names, column)
		}
	}
	records := [][]string{append(names, lists.Map(columns, func(name string) string { return csvField(name) })...)}
	for i, table := range tables {
		owner := lists.Map(differing, func(at int) string { return owners[i][at] })
		for _, row := range table.Rows {
			cells := lists.Map(columns, func(column string) string { return csvField(row[column]) })
			records = append(records, slices.Concat(owner, cells))
		}
	}
	return records
}

// csvField keeps text from being run by a spreadsheet, which takes a cell that
// starts with = + - or @ for a formula, and shows one after ' as it is.
func csvField(cell any) string {
	if _, isNumber := column.Number(cell); isNumber {
		return view.Exact(cell)
	}
	text := view.Clean(view.Exact(cell))
	if start := strings.TrimSpace(text); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		if number, err := strconv.ParseFloat(start, 64); err != nil || !stats.Finite(number) {
			return "'" + text
		}
	}
	return text
}
