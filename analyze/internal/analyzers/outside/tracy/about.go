package tracy

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/tracy"
	"github.com/perfrig/perfrig/analyze/report"
)

// About describes the analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: "tracy", Title: "Tracy zones", Reads: []string{tracy.Format}, Piecewise: true,
		Metrics:  []analyzer.Metric{zoneCount, busyTime, zoneTime},
		Tables:   []analyzer.Table{zoneTable, threadTable},
		Findings: []analyzer.Finding{topZone, cut, linesSkipped},
	}
}

var (
	zoneCount = analyzer.Metric{
		Name: "tracy_zones", Unit: report.Count, Steady: true, Meaning: "Tracy zones that ended.",
	}
	busyTime = analyzer.Metric{
		Name: "tracy_busy_time", Unit: report.Nanoseconds, Better: report.Lower, Primary: true,
		Meaning: "Time inside any Tracy zone, summed over the threads.",
	}
	zoneTime = analyzer.Duration("zone.*",
		"Time inside the Tracy zones of one name, summed over the threads.").InDetail()
)

var (
	zoneTable = analyzer.Table{
		Name: "zones", Title: "Time by zone", Key: []string{"name"}, Optional: []string{"self"},
		Columns: []report.Column{
			column.Text("name"), column.Time("self"), column.Time("inclusive"), column.Count("count"),
			column.Time("max"), column.Detail(column.Text("source")),
		},
	}
	threadTable = analyzer.Table{
		Name: "zone_threads", Title: "Threads, as the export numbers them", Key: []string{"thread"}, Detail: true,
		Columns: []report.Column{column.Text("thread"), column.Time("busy"), column.Count("zones")},
	}

	topZone      = analyzer.Note("tracy_top_zone", "").In(zoneTable)
	cut          = analyzer.Warning("tracy_cut", "")
	linesSkipped = analyzer.Warning("tracy_lines_skipped", "")
)
