package heaptrack

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/heaptrack"
	"github.com/perfrig/perfrig/analyze/report"
)

// About describes the analyzer.
func (Analyzer) About() analyzer.About {
	about := analyzer.About{
		Name: "allocations", Title: "Allocations", Reads: []string{heaptrack.Format}, Piecewise: true,
		Findings: []analyzer.Finding{linesSkipped, cut, empty, killed, attached, launcher, analyzer.HeapCoverage()},
	}
	for _, m := range measures {
		about.Metrics = append(about.Metrics, m.metric())
		about.Tables = append(about.Tables, m.table())
		if m.hasFinding() {
			about.Findings = append(about.Findings, m.finding())
		}
	}
	return about
}

// measure is one way to weigh allocations: a metric, a column, a table and a flame graph.
type measure struct {
	column, unit, title, meaning string
	primary                      bool
	of                           func(heaptrack.Cost) int64
}

var (
	count = &measure{
		column: "count", unit: report.Count, title: "allocations", primary: true,
		meaning: "Calls of malloc, operator new and their kin.",
		of:      func(c heaptrack.Cost) int64 { return c.Count },
	}
	allocated = &measure{
		column: "bytes", unit: report.Bytes, title: "bytes allocated",
		meaning: "The sum of the sizes that were asked for.",
		of:      func(c heaptrack.Cost) int64 { return c.Bytes },
	}
	peak = &measure{
		column: "peak", unit: report.Bytes, title: "bytes held at the peak", primary: true,
		meaning: "The most heap that was in use at one time.",
		of:      func(c heaptrack.Cost) int64 { return c.AtPeak },
	}
	temporary = &measure{
		column: "temporary", unit: report.Count, title: "temporary allocations",
		meaning: "Allocations that were freed before any other allocation or free.",
		of:      func(c heaptrack.Cost) int64 { return c.Temporary },
	}
	leaked = &measure{
		column: "leaked", unit: report.Bytes, title: "bytes leaked",
		meaning: "Heap that was not freed when the program ended, reachable or not.",
		of:      func(c heaptrack.Cost) int64 { return c.Live },
	}
	measures = []*measure{count, allocated, peak, temporary, leaked}
)

func (m *measure) metric() analyzer.Metric {
	return analyzer.Metric{
		Name: "alloc_" + m.column, Unit: m.unit, Better: report.Lower, Steady: true,
		Meaning: m.meaning, Primary: m.primary,
	}
}

func (m *measure) table() analyzer.Table {
	table := analyzer.Table{
		Name: "stacks_by_" + m.column, Title: "Stacks by " + m.title, Key: []string{"stack"}, Detail: !m.primary,
		Columns: []report.Column{column.Text("function"), {Name: m.column, Unit: m.unit}},
	}
	for _, other := range measures {
		if other != m {
			table.Columns = append(table.Columns, report.Column{Name: other.column, Unit: other.unit, Detail: true})
		}
	}
	table.Columns = append(table.Columns, column.Text("line"), column.Text("stack"))
	return table
}

func (m *measure) hasFinding() bool { return m.primary || m == leaked }

func (m *measure) finding() analyzer.Finding {
	return analyzer.Note("top_"+m.metric().Name, "").In(m.table())
}

var (
	linesSkipped = analyzer.Warning("allocations_lines_skipped", "")
	cut          = analyzer.Warning("allocations_cut", "")
	attached     = analyzer.Warning("allocations_attached", "")
	empty        = analyzer.Warning("allocations_empty",
		"heaptrack sees only malloc and its kin, not an allocator of the program's own")
	killed   = analyzer.Warning("allocations_killed", "let the program catch the signal and exit")
	launcher = analyzer.Warning("allocations_launcher",
		"give this pass the program itself as its command")
)
