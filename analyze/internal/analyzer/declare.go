package analyzer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

// Stamp gives a section the name, title and place that it does not have of its own.
func (a About) Stamp(section *report.Section) {
	section.Analyzer = cmp.Or(section.Analyzer, a.Name)
	section.Title = cmp.Or(section.Title, a.Title)
	if section.Analyzer == a.Name {
		section.Place, section.PassImplied = a.Place, a.PassImplied
	}
}

// Section makes a section of what is no analyzer, with those of the tables that have rows.
func (a About) Section(findings []report.Finding, tables ...report.Table) report.Section {
	section := report.Section{Findings: findings, Tables: WithRows(tables...)}
	a.Stamp(&section)
	return section
}

// With adds what the parts of an analyzer declare.
func (a About) With(parts ...About) About {
	for _, part := range parts {
		a.Metrics = slices.Concat(a.Metrics, part.Metrics)
		a.Tables = slices.Concat(a.Tables, part.Tables)
		a.Findings = slices.Concat(a.Findings, part.Findings)
		a.Flags = slices.Concat(a.Flags, part.Flags)
	}
	return a
}

// Metric declares a metric for limits, comparisons and explain.
type Metric struct {
	// Name may hold * for a part that depends on the input.
	Name, Unit string
	Better     report.Direction
	// Meaning is a sentence. Formula and Threshold are given where there is one.
	Meaning, Formula, Threshold string
	// Own metrics are what a workload is run for, such as its frame time. They
	// lead a comparison, and --fail-on-regression and --precision cover them.
	Own bool
	// Primary metrics headline a comparison after those. An analyzer has one or two.
	Primary bool
	// Peak metrics are the most of something, so a max holds for every execution.
	Peak bool
	// Reported metrics are figures that the workload prints, so nothing says whether they are steady.
	Reported bool
	// Overhead metrics describe the captures and not the workload, so they are not compared.
	Overhead bool
	// Steady metrics do not depend on the host's speed: counts and sizes.
	Steady bool
	// Detail and Headline are those of report.Metric.
	Detail, Headline bool
}

// Duration declares a metric in nanoseconds, of which less is better.
func Duration(name, meaning string) Metric {
	return Metric{Name: name, Unit: report.Nanoseconds, Better: report.Lower, Meaning: meaning}
}

// Count declares a metric that counts something, and is neither good nor bad.
func Count(name, meaning string) Metric {
	return Metric{Name: name, Unit: report.Count, Meaning: meaning}
}

// Share declares a metric in percent that is neither good nor bad.
func Share(name, meaning string) Metric {
	return Metric{Name: name, Unit: report.Percent, Meaning: meaning}
}

// InDetail is the metric, kept out of the short terminal report.
func (m Metric) InDetail() Metric {
	m.Detail = true
	return m
}

// Of is one observation of the metric.
func (m Metric) Of(value float64) report.Metric {
	return report.Metric{
		Name: m.Name, Unit: m.Unit, Statistic: "value", Value: value, Better: m.Better,
		Detail: m.Detail, Headline: m.Headline || m.Own,
	}
}

// Absent says why the input does not give the metric. The remedy may be empty.
func (m Metric) Absent(reason, remedy string) report.Unavailable {
	return report.Unavailable{Name: m.Name, State: report.Absent, Reason: reason, Remedy: remedy}
}

// Matches reports whether name is the metric's own, with any text for each *.
func (m Metric) Matches(name string) bool { return Matches(m.Name, name) }

// Matches reports whether a name fits a declared one, with any text for each *.
func Matches(pattern, name string) bool {
	before, after, open := strings.Cut(pattern, "*")
	rest, starts := strings.CutPrefix(name, before)
	if !open || !starts {
		return starts && rest == ""
	}
	for i := range len(rest) + 1 {
		if Matches(after, rest[i:]) {
			return true
		}
	}
	return false
}

// Table declares a table. Its fields are those of report.Table.
type Table struct {
	// Name may hold * for a part that depends on the input.
	Name, Title string
	Key         []string
	// Columns are all that it can have. One whose name holds * stands for
	// those that depend on the input, which the analyzer adds itself.
	Columns []report.Column
	// Optional names the columns that are left out when no row has them.
	Optional      []string
	RankedBy      string
	Whole, Detail bool
}

// InputUnit is the unit of a column that has whichever the input has.
const InputUnit = "*"

// In gives the columns with InputUnit a unit.
func (t Table) In(unit string) Table {
	t.Columns = slices.Clone(t.Columns)
	for i, column := range t.Columns {
		if column.Unit == InputUnit {
			t.Columns[i].Unit = unit
		}
	}
	return t
}

// Of is the table with some rows. The caller may change it, and may add rows if no column is optional.
func (t Table) Of(rows ...report.Row) report.Table {
	table := report.Table{Name: t.Name, Title: t.Title, Key: t.Key, Rows: rows, Whole: t.Whole, Detail: t.Detail}
	table.RankedBy = t.RankedBy
	for _, column := range t.Columns {
		hasCell := func(row report.Row) bool { return row[column.Name] != nil }
		unused := slices.Contains(t.Optional, column.Name) && !slices.ContainsFunc(rows, hasCell)
		if !unused && !strings.Contains(column.Name, "*") {
			table.Columns = append(table.Columns, column)
		}
	}
	return table
}

// Fill gives a table a row for each of the first top items (0: all), and counts
// the rest as omitted. It saves making rows that nobody will see.
func Fill[Item any](table report.Table, items []Item, top int, row func(Item) report.Row) report.Table {
	if top > 0 && len(items) > top {
		table.Omitted += len(items) - top
		items = items[:top]
	}
	for _, item := range items {
		table.Rows = append(table.Rows, row(item))
	}
	return table
}

// Sparse takes the empty texts and labels out of a row, and the numbers that are not finite.
func Sparse(row report.Row) report.Row {
	maps.DeleteFunc(row, func(_ string, cell any) bool {
		switch cell := cell.(type) {
		case map[string]string:
			return len(cell) == 0
		case float64:
			return !stats.Finite(cell)
		}
		return cell == ""
	})
	return row
}

// WithRows leaves out the tables that are empty.
func WithRows(tables ...report.Table) []report.Table {
	return slices.DeleteFunc(tables, func(table report.Table) bool { return len(table.Rows) == 0 })
}

// Finding declares a finding: all of it that does not depend on the input.
// Its fields are those of report.Finding.
type Finding struct {
	// Code may hold * for a part that depends on the input.
	Code         string
	Level        report.Level
	Prominence   report.Prominence
	Table, Chart string
	Next         string
}

// Warning declares a finding that the figures may mislead. What to try next may be empty.
func Warning(code, next string) Finding {
	return Finding{Code: code, Level: report.Warning, Next: next}
}

// Note declares a finding that is good to know. What to try next may be empty.
func Note(code, next string) Finding { return Finding{Code: code, Level: report.Note, Next: next} }

// Advice declares a change worth trying, with the table that holds its evidence.
func Advice(code string, evidence Table, next string) Finding {
	return Finding{Code: code, Level: report.Advice, Table: evidence.Name, Next: next}
}

// Answer declares advice that answers what was asked, and so precedes other advice.
func Answer(code string, evidence Table, next string) Finding {
	return Finding{Code: code, Level: report.Advice, Prominence: report.Answer, Table: evidence.Name, Next: next}
}

// Failure declares a warning that something failed, which comes before all other findings.
func Failure(code string) Finding {
	return Finding{Code: code, Level: report.Warning, Prominence: report.Decisive}
}

// In is the finding with the table that holds its evidence.
func (f Finding) In(evidence Table) Finding {
	f.Table = evidence.Name
	return f
}

// Try is the finding with something else to try next.
func (f Finding) Try(next string) Finding {
	f.Next = next
	return f
}

// Of is the finding in words. The message is a sentence, and the evidence may be empty.
// The caller may change the rest, such as the level.
func (f Finding) Of(message, evidence string) report.Finding {
	return report.Finding{
		Code: f.Code, Level: f.Level, Prominence: f.Prominence, Table: f.Table, Chart: f.Chart,
		Message: message, Evidence: evidence, Next: f.Next,
	}
}

// Sayf is the finding with a formatted message and no evidence.
func (f Finding) Sayf(format string, args ...any) report.Finding {
	return f.Of(fmt.Sprintf(format, args...), "")
}

// Cost is the finding as elapsed time that a fix could save, which the diagnoser ranks among the other advice.
func (f Finding) Cost(saved time.Duration, message, evidence string) facts.Cost {
	return facts.Cost{
		Code: f.Code, Next: f.Next, Table: f.Table, Message: message, Evidence: evidence, Time: float64(saved),
	}
}
