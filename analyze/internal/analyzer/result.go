package analyzer

import (
	"maps"

	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
)

// Result is a section with the execution that it describes.
//
// The section's identity (workload, variant, pass, host) is filled in from
// that execution. Results with equal identity and labels become one section:
// each metric gets the mean and its interval, and the tables and charts are
// those of the execution with the median wall time.
type Result struct {
	// Execution is nil for a section about the variant as a whole.
	Execution *Execution
	report.Section
	// Covers lists files that the result explains in full. Later analyzers are not given them.
	// A result that has nothing else makes no section.
	Covers []*File
	// Observed is what happened when, from which the timeline and its export are
	// made. It is wanted only with Options.Charts.
	Observed []observed.Source
	// Narrowed says that it describes only the execution's During.
	Narrowed bool
	// Facts are what the diagnoser knows of the result. It never reads the section.
	Facts facts.Facts
	// Method says in words how the figures were taken, where that decides what
	// they mean. A comparison of loose files warns if two methods differ.
	Method string
	// SelfTimed says that the program chose its own iteration count. Its total
	// times then do not show its speed: slower code may well end sooner.
	SelfTimed bool
	// Stem is the start of the metrics' names, where it names the only command that was measured. That
	// command is often the very thing that changed, so a comparison matches the metrics by the rest.
	Stem string
}

// Label gives the result a label, unless it has one of that name or the value is empty.
func (r *Result) Label(name, value string) {
	if value != "" {
		r.Labels = WithLabel(r.Labels, name, value)
	}
}

// WithLabel gives a copy of some labels, which sections may share, with one more unless they have its name.
func WithLabel(labels map[string]string, name, value string) map[string]string {
	all := map[string]string{name: value}
	maps.Copy(all, labels)
	return all
}

// Measure adds one observation of a metric.
func (r *Result) Measure(metric Metric, value float64) {
	r.Metrics = append(r.Metrics, metric.Of(value))
}

// Lack says why the input does not give a metric. The remedy may be empty.
func (r *Result) Lack(metric Metric, reason, remedy string) {
	r.Unavailable = append(r.Unavailable, metric.Absent(reason, remedy))
}

// Show adds those of the tables that have rows.
func (r *Result) Show(tables ...report.Table) { r.Tables = append(r.Tables, WithRows(tables...)...) }

// Draw adds charts.
func (r *Result) Draw(charts ...report.Chart) { r.Charts = append(r.Charts, charts...) }

// Say adds findings.
func (r *Result) Say(findings ...report.Finding) { r.Findings = append(r.Findings, findings...) }
