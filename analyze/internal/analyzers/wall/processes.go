package wall

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
)

// commandOf gives a program's command line, or its name where that was not read.
func commandOf(program *observed.Program) string {
	if program.Command == nil {
		return program.Name
	}
	return resolved.Quote(program.Command...)
}

// usage is the time of one process, or of all that ran one program, within some stretches.
type usage struct {
	process      *observed.Process
	count        int
	elapsed, cpu int64
}

// program is the last that the process ran.
func (u usage) program() string { return u.process.LastProgram().Name }

func usageOf(p *observed.Process, stretches []selected) usage {
	u := usage{process: p}
	for _, stretch := range between(stretches, p.Start, p.End) {
		u.elapsed += stretch.Intersect(observed.Window{Start: p.Start, End: p.End}).Duration()
		for _, life := range p.Lives {
			u.cpu += life.TimeIn(observed.Running, stretch.Window)
		}
	}
	return u
}

func totalOf(usages []usage) (total usage) {
	for _, u := range usages {
		total = usage{u.process, len(usages), total.elapsed + u.elapsed, total.cpu + u.cpu}
	}
	return total
}

// processTables gives the totals by program, and the processes that lived in the stretches.
func (in *input) processTables(stretches []selected) []report.Table {
	var all []usage
	for _, p := range in.Processes {
		if u := usageOf(p, stretches); u.elapsed > 0 {
			all = append(all, u)
		}
	}
	busierFirst := func(a, b usage) int { return cmp.Compare(b.cpu, a.cpu) }
	slices.SortStableFunc(all, busierFirst)
	totals := lists.Map(lists.GroupBy(all, usage.program), totalOf)
	slices.SortStableFunc(totals, busierFirst)
	cpu := totalOf(all).cpu
	programs := analyzer.Fill(programTable.Of(), totals, in.options.Top, func(u usage) report.Row {
		return report.Row{
			"program": u.program(), "cpu_time": u.cpu, "cpu_share": stats.Share(u.cpu, cpu),
			"count": u.count, "elapsed": u.elapsed,
		}
	})
	processes := analyzer.Fill(processTable.Of(), all, in.options.Top, func(u usage) report.Row {
		p := u.process
		row := report.Row{
			"process": commandOf(p.LastProgram()), "pid": strconv.Itoa(p.PID),
			"start": max(p.Start-in.Start, 0), "elapsed": u.elapsed, "cpu_time": u.cpu,
		}
		if p.Parent != nil {
			row["parent"], row["parent_program"] = strconv.Itoa(p.Parent.PID), p.Parent.ProgramAt(p.Start).Name
		}
		return row
	})
	// Totals say more only where a program ran several times.
	programs.Detail = len(totals) == len(all)
	processes.Detail = len(all) == 1 || !programs.Detail
	return []report.Table{programs, processes}
}
