package wall

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/switches"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/perfdata"
)

var (
	pathRunning = analyzer.Duration("path_running_time",
		"The part of the wall time in which the critical path was on a CPU.")
	pathRunnable = analyzer.Duration("path_runnable_time",
		"The part of the wall time in which the critical path waited for a CPU.")
	pathBlocked = analyzer.Duration("path_blocked_time",
		"The part of the wall time in which the critical path was blocked, with no known thread at work for it.")
	allRunning  = analyzer.Duration("running_time", "The time on a CPU, summed over all threads.").InDetail()
	allRunnable = analyzer.Duration("runnable_time",
		"The time spent waiting for a CPU, summed over all threads.").InDetail()
	allBlocked = analyzer.Duration("blocked_time",
		"The time spent blocked, summed over all threads, idle ones too.").InDetail()
	serialTime = analyzer.Duration("serial_time",
		"The time in the phases in which one thread at most was working.").InDetail()
	parallelism = analyzer.Metric{
		Name: "parallelism", Unit: "x", Detail: true,
		Meaning: "How many threads were working at once, on average, whether or not they had a CPU.",
	}
	seenShare = analyzer.Metric{
		Name: "seen_wait_share", Unit: report.Percent, Detail: true, Overhead: true,
		Meaning: "The share of the time in waits of 5 ms or more whose stack and kind were read.",
	}
)

var (
	pathTable = analyzer.Table{
		Name: "wall_path", Title: "Critical path", Key: []string{"thread", "state", "kind", "function"},
		Columns: []report.Column{
			column.Text("process"), column.Detail(column.Text("thread")), column.Text("state"), column.Text("kind"),
			column.Text("function"), column.Detail(column.Text("line")), column.Detail(column.Text("native")),
			column.Text("object"), column.Text("waker"), column.Time("time"), column.Share("share"),
		},
		Optional: []string{"native", "waker"},
	}
	waitTable = analyzer.Listing("waits", "Waits of all threads",
		column.Text("program"), column.Text("kind"), column.Text("function"), column.Detail(column.Text("line")),
		column.Text("object"), column.Time("time"), column.Count("count"), column.Detail(column.Count("threads")),
		column.Detail(column.Text("call")), column.Detail(column.Text("stack")),
	).By("program", "kind", "function")
	programTable = analyzer.Keyed("programs", "Programs",
		column.Text("program"), column.Time("cpu_time"), column.Share("cpu_share"), column.Count("count"),
		column.Time("elapsed"))
	// Ids and temporary names differ from run to run, so this table has no key.
	processTable = analyzer.Listing("processes", "Processes",
		column.Text("process"), column.Text("pid"), column.Text("parent"), column.Detail(column.Text("parent_program")),
		column.Time("start"), column.Time("elapsed"), column.Time("cpu_time"))
	serialTable = analyzer.Listing("serial_phases", "Serial phases",
		column.Time("start"), column.Time("time"), column.Share("share"),
		column.Text("process"), column.Detail(column.Share("process_share")))
	parallelismTable = analyzer.Table{
		Name: "parallelism", Title: "Parallelism over time", Whole: true, Detail: true,
		Columns: []report.Column{
			column.Time("start"), column.Time("time"),
			{Name: "working", Unit: "x"}, {Name: "running", Unit: "x"}, {Name: "runnable", Unit: "x"},
		},
	}
)

var (
	pathAdvice      = analyzer.Answer("wall_path", pathTable, "")
	wallUnavailable = analyzer.Warning("wall_unavailable", "")
	switchesLost    = analyzer.Warning("switches_lost", "leave a CPU free, or raise ulimit -l")
	switchesMerged  = analyzer.Note("switches_merged", "")
	switchesCut     = analyzer.Warning("switches_cut", "")
)

// About declares the analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: "wall", Title: "Wall time", PassImplied: true,
		Reads: []string{switches.Format, perfdata.Format},
		Flags: []analyzer.Flag{analyzer.SymbolsFlag, analyzer.DuringFlag},
		Metrics: []analyzer.Metric{
			pathRunning, pathRunnable, pathBlocked, allRunning, allRunnable, allBlocked, seenShare,
			parallelism, serialTime,
		},
		Tables:   []analyzer.Table{pathTable, waitTable, programTable, processTable, serialTable, parallelismTable},
		Findings: []analyzer.Finding{pathAdvice, wallUnavailable, switchesLost, switchesMerged, switchesCut},
	}
}
