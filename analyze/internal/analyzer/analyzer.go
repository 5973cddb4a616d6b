// Package analyzer is what an analyzer implements, and what it is given.
//
// An analyzer speaks of single executions. Means, intervals, comparisons and
// every output format are made from its sections afterwards, so it holds no
// code for them. It never runs a command that its input names.
package analyzer

import (
	"context"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
)

// Analyzer explains one kind of input.
type Analyzer interface {
	About() About
	// Analyze is called for every variant of a run, and for loose files when
	// there is one that it reads. Finding nothing is no error. An error that comes with
	// results, or in a run, becomes a warning and the rest of the report stands.
	Analyze(context.Context, *Subject, Options) ([]Result, error)
}

// About is what the rest of perfrig knows of an analyzer.
type About struct {
	Name  string // the "analyzer" of its sections
	Title string // their heading, unless they have their own
	// Place and PassImplied are those of the sections that have this name.
	Place       report.Place
	PassImplied bool
	// Metrics, Tables and Findings are all that it can give. Their names stay for good.
	Metrics  []Metric
	Tables   []Table
	Findings []Finding
	Flags    []Flag
	Exports  []string // formats of its chart.File values
	// Reads names the formats of its files, as the packages under read declare
	// them. A file that only a capture writes is read by its name: see Captured.
	Reads []string
	// Piecewise says that each execution's results come from that execution
	// alone. A long run is then handed over in pieces, which bounds memory.
	Piecewise bool
}

// Flag is a command-line flag that an analyzer adds. Analyzers that declare
// the same name share it.
type Flag struct {
	Name string
	// Value is the placeholder in the help, such as REGEX. A flag without one
	// is a switch.
	Value string
	Help  string
}

// Options say how much is wanted.
type Options struct {
	// Top is how many rows of a table will be shown; 0 means all. Longer tables
	// are cut afterwards, so heeding it only saves work. An analyzer that does
	// cut a table sets its Omitted.
	Top int
	// Asked is the Top that the user gave, before it was raised for the page.
	// A Whole table, which is not cut afterwards, should have only that many rows.
	Asked int
	// Executions is how many the page must hold. The more there are, the less of each is kept.
	Executions int
	// Charts is false when no chart but a sparkline will be shown.
	Charts bool
	// Compared says that the results will be set against others.
	Compared bool
	// Export is the format that export asks for. Charts are then wanted whole.
	Export string
	// Flags holds the analyzer flags that were given; a switch is "true".
	Flags map[string]string
	// Progress takes files and bytes done and in all, from any goroutine. It may be nil.
	Progress func(files, allFiles int, bytes, allBytes int64)
}

// WithRoom raises Top for the page, which sorts and filters more rows than it shows. The executions
// share those rows, since all their results are in memory at once.
func (o Options) WithRoom(executions int) Options {
	const rows = 50_000
	o.Asked, o.Executions = o.Top, executions
	if o.Charts && o.Export == "" && o.Top > 0 {
		o.Top = max(o.Top, rows/max(executions, 1))
	}
	return o
}

// Spans is how many spans a timeline of the page should keep. It also limits the pieces of a Course.
func (o Options) Spans() int {
	const most, fewest = 200_000, 20_000
	return max(most/max(o.Executions, 1), fewest)
}

// Course starts the record of when each stack was sampled, by which the page narrows a flame graph.
// It is nil for any other output.
func (o Options) Course() *chart.Course {
	if !o.Charts || o.Export != "" {
		return nil
	}
	return chart.NewCourse(o.Spans())
}

// UsageError is a fault in the flags given. Unlike bad input in a run, it
// always ends the analysis.
type UsageError struct{ error }

// Usage marks err as a UsageError.
func Usage(err error) error { return UsageError{err} }

// IfAlone explains why an analyzer found nothing. It is shown only when no other
// has a report: whoever analyzes a profile beside some objects wants no traces.
type IfAlone struct{ Err error }

func (e IfAlone) Error() string { return e.Err.Error() }
