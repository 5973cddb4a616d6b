// Package memory reports the most memory that a process tree held at once, and what that was made of.
//
// The figure is there for every execution, so that one process can be compared with many. It
// is a detail where it says nothing that peak_rss does not.
package memory

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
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
	partsTable = analyzer.Table{Name: "memory_by_process", Title: "What the peak is made of", Columns: []report.Column{
		{Name: "process"}, {Name: "pid", Detail: true}, {Name: "total", Unit: report.Bytes},
		{Name: "anonymous", Unit: report.Bytes}, {Name: "file", Unit: report.Bytes},
		{Name: "shared", Unit: report.Bytes},
	}}
	memoryGrows = analyzer.Finding{
		Code: "memory_grows", Level: report.Warning,
		Next: "a longer run may need more, as with a leak; perfrig profile --pass allocations shows who holds it",
	}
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
	var samples analyzer.Samples
	var all []*rundir.Memory
	var highest *analyzer.Execution
	for _, execution := range subject.Executions {
		record := execution.Record
		if record == nil || record.Pass != resolved.CleanPass || record.Memory == nil || record.Memory.Peak == 0 {
			continue
		}
		samples.Add(record, float64(record.Memory.Peak))
		all = append(all, record.Memory)
		if highest == nil || record.Memory.Peak > highest.Record.Memory.Peak {
			highest = execution
		}
	}
	if highest == nil {
		return nil, nil
	}
	memory := highest.Record.Memory
	metric := samples.Mean(treePeak.Of(0), highest.Series)
	metric.Detail = !slices.ContainsFunc(all, func(m *rundir.Memory) bool {
		return (m.Processes > 1 || m.Source == rundir.FromCgroup) && m.Peak >= smallestTree
	})
	metric.Headline = !metric.Detail
	section := report.Section{
		Kind: method(all), Title: "Memory, " + method(all),
		Pass: resolved.CleanPass, Metrics: []report.Metric{metric},
		Findings: growth(all),
	}
	if len(memory.Parts) > 0 {
		table := parts(memory)
		table.Detail = metric.Detail || highest.Record.Variant != "" // it would crowd a comparison
		if len(all) > 1 {
			table.Title += ", in the execution with the highest"
		}
		section.Tables = []report.Table{table}
	}
	return []analyzer.Result{{Section: section}}, nil
}

func method(all []*rundir.Memory) string {
	fromCgroup := func(m *rundir.Memory) bool { return m.Source == rundir.FromCgroup }
	fromProc := func(m *rundir.Memory) bool { return !fromCgroup(m) }
	switch {
	case !slices.ContainsFunc(all, fromProc):
		return "from a cgroup"
	case slices.ContainsFunc(all, fromCgroup):
		return "from a cgroup and from /proc"
	}
	return "from /proc: a lower bound"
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
	growing := slices.DeleteFunc(slices.Clone(all), func(m *rundir.Memory) bool { return m.Growth == nil })
	if 2*len(growing) <= len(all) {
		return nil
	}
	g := growing[len(growing)/2].Growth
	perSecond := float64(g.To-g.From) / max(g.Over.Seconds(), 1e-9)
	evidence := fmt.Sprintf("from %s to %s in %s", units.Format(float64(g.From), report.Bytes),
		units.Format(float64(g.To), report.Bytes), units.Duration(g.Over))
	message := fmt.Sprintf("Memory grew steadily to the end, by %s a second.", units.Format(perSecond, report.Bytes))
	return []report.Finding{memoryGrows.Of(message, evidence)}
}
