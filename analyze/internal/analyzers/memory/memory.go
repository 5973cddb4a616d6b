// Package memory reports the most memory that a process tree held at once, and what that was made of.
//
// The figure is there for every execution, so that one process can be compared with many. It
// is a detail where it says nothing that peak_rss does not.
package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// smallestTree is the peak below which a tree is a shell with a few tools, whose
// figure depends on which of them a reading happened to meet.
const smallestTree = 8 << 20

var (
	treePeak = analyzer.Metric{
		Name: analyzer.TreePeakMemory, Unit: report.Bytes, Better: report.Lower, Steady: true, Peak: true,
		Meaning: "Most memory that all processes of the tree held at once, with each shared page counted once.",
	}
	partsTable = analyzer.Listing("memory_by_process", "What the peak is made of",
		column.Text("process"), column.Detail(column.Text("pid")),
		column.Size("total"), column.Size("anonymous"), column.Size("file"), column.Size("shared"))
	memoryGrows = analyzer.Warning("memory_grows",
		"a longer run may need more, as with a leak; perfrig profile --pass allocations shows who holds it")
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{tree{}} }

type tree struct{}

func (tree) About() analyzer.About {
	return analyzer.About{
		Name: "memory", Title: "Memory", Place: report.General,
		Metrics: []analyzer.Metric{treePeak}, Tables: []analyzer.Table{partsTable},
		Findings: []analyzer.Finding{memoryGrows},
	}
}

// Analyze speaks of the clean pass alone, since a tool's memory is not the workload's.
func (tree) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	clean := lists.Filter(subject.Clean(), func(e *analyzer.Execution) bool {
		return e.Record.Memory != nil && e.Record.Memory.Peak != 0
	})
	if len(clean) == 0 {
		return nil, nil
	}
	all := lists.Map(clean, func(e *analyzer.Execution) *rundir.Memory { return e.Record.Memory })
	metric := treePeak
	metric.Headline = slices.ContainsFunc(all, func(m *rundir.Memory) bool {
		return (m.Processes > 1 || m.Source == rundir.FromCgroup) && m.Peak >= smallestTree
	})
	metric.Detail = !metric.Headline

	var result analyzer.Result
	result.Kind, result.Title = method(all), "Memory, "+method(all)
	result.Pass, result.Findings = resolved.CleanPass, growth(all)
	result.Average(metric, clean, func(e *analyzer.Execution) (float64, bool) {
		return float64(e.Record.Memory.Peak), true
	})
	highest := slices.MaxFunc(all, func(a, b *rundir.Memory) int { return cmp.Compare(a.Peak, b.Peak) })
	if len(highest.Parts) > 0 {
		table := parts(highest)
		table.Detail = metric.Detail || clean[0].Record.Variant != "" // it would crowd a comparison
		if len(all) > 1 {
			table.Title += ", in the execution with the highest"
		}
		result.Show(table)
	}
	return []analyzer.Result{result}, nil
}

func method(all []*rundir.Memory) string {
	switch len(lists.Filter(all, func(m *rundir.Memory) bool { return m.Source == rundir.FromCgroup })) {
	case len(all):
		return "from a cgroup"
	case 0:
		return "from /proc: a lower bound"
	}
	return "from a cgroup and from /proc"
}

func parts(memory *rundir.Memory) report.Table {
	table := partsTable.Of()
	unread := memory.Peak
	for _, part := range memory.Parts {
		row := report.Row{
			"process": part.Name, "total": part.Total(),
			"anonymous": part.Anonymous, "file": part.File, "shared": part.Shared,
		}
		if part.PID != 0 {
			row["pid"] = fmt.Sprint(part.PID)
		}
		table.Rows = append(table.Rows, row)
		unread -= part.Total()
	}
	if unread > memory.Peak/50 {
		table.Rows = append(table.Rows, report.Row{"process": "(between two readings)", "total": unread})
	}
	return table
}

// growth tells of it when most executions show it.
func growth(all []*rundir.Memory) []report.Finding {
	growing := lists.Filter(all, func(m *rundir.Memory) bool { return m.Growth != nil })
	if 2*len(growing) <= len(all) {
		return nil
	}
	g := growing[len(growing)/2].Growth
	perSecond := float64(g.To-g.From) / max(g.Over.Seconds(), 1e-9)
	evidence := fmt.Sprintf("from %s to %s in %s", units.Bytes(g.From), units.Bytes(g.To), units.Duration(g.Over))
	message := "Memory grew steadily to the end, by " + units.Bytes(perSecond) + " a second."
	return []report.Finding{memoryGrows.Of(message, evidence)}
}
