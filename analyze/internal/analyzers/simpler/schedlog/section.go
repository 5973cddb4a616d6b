package schedlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// Writer is a run and a rank, as labels have them. Each is empty where the log has only one.
type Writer struct{ Run, Rank string }

// NewResult starts a result of this package.
func NewResult() analyzer.Result {
	return analyzer.Result{Section: report.Section{Analyzer: "scheduler-log", Title: "simpler scheduler log"}}
}

// Results sums up the rounds of each writer, of whom the caller knows the positions. Losses go with the last.
func (l *Log) Results(writerAt func(position int) Writer) []analyzer.Result {
	parts := lists.GroupBy(l.blocks, func(b block) Writer { return writerAt(b.position) })
	var results []analyzer.Result
	for i, blocks := range parts {
		if i > 0 {
			countFromZero(blocks)
		}
		r, writer := NewResult(), writerAt(blocks[0].position)
		r.Label("run", writer.Run)
		r.Label("rank", writer.Rank)
		schedulers := lists.Filter(blocks, func(b block) bool { return !b.orchestrator })
		orchestrators := lists.Filter(blocks, func(b block) bool { return b.orchestrator })
		describeSchedulers(&r, schedulers)
		hasPhases := slices.ContainsFunc(schedulers, block.hasPhases)
		if !hasPhases {
			r.Lack(costMetric, "the log has no scheduler phases",
				"perfrig run simpler-sched rebuilds with SIMPLER_SCHED_PROFILING, which is a compile-time switch")
		}
		describeOrchestrator(&r, orchestrators, len(schedulers) > 0)
		isLast := i == len(parts)-1
		if isLast && len(l.open) > 0 && hasPhases {
			r.Say(schedulerLogCut.Cut("The log", "it ends before the summary of "+units.Plural(len(l.open), "thread")+
				", so that round is left out there"))
		}
		if isLast && l.lost > 0 {
			const evidence = "a summary line is torn or missing, so the sums are too low"
			r.Say(schedulerLinesLost.Skipped(l.lost, "round", "a thread", evidence))
		}
		results = append(results, r)
	}
	return results
}

// countFromZero numbers the rounds of a later writer from its own first ones.
func countFromZero(blocks []block) {
	first := map[actor]int{}
	for _, b := range slices.Backward(blocks) {
		first[b.actor] = b.round
	}
	for i, b := range blocks {
		blocks[i].round -= first[b.actor]
	}
}

// sum adds blocks up, with their phases in order of first sight. Averages are left out.
func sum(blocks []block) block {
	var all block
	index := map[string]int{}
	for _, b := range blocks {
		all.total += b.total
		all.wall += b.wall
		all.loops += b.loops
		all.tasks += b.tasks
		all.timedOut = all.timedOut || b.timedOut
		for _, p := range b.phases {
			if at, known := index[p.name]; known {
				all.phases[at].time += p.time
				all.phases[at].wait += p.wait
			} else if !strings.HasPrefix(p.name, "avg/") {
				index[p.name] = len(all.phases)
				all.phases = append(all.phases, p)
			}
		}
	}
	return all
}

func describeSchedulers(r *analyzer.Result, blocks []block) {
	if len(blocks) == 0 {
		return
	}
	all := sum(blocks)
	r.Measure(loopsMetric, float64(all.loops))
	r.Measure(tasksMetric, float64(all.tasks))
	r.Show(threadTable(blocks, all), roundTable(blocks))
	if all.timedOut {
		r.Say(schedulerTimeout.Sayf("A scheduler thread gave up after a stall, so its times hold the timeout."))
	}
	profiled := sum(lists.Filter(blocks, block.hasPhases))
	r.Show(phaseTable(schedulerPhasesTable, profiled))
	var busy float64
	var largest phase
	for _, p := range profiled.topPhases() {
		if p.name != "idle" {
			busy += p.time
			if p.time > largest.time {
				largest = p
			}
		}
	}
	if profiled.tasks > 0 && profiled.total > 0 && busy > 0 {
		r.Measure(costMetric, busy/float64(profiled.tasks))
		r.Say(schedulerLoad.Sayf(
			"The scheduler threads work for %s of their time; %s is the largest phase, with %s of that work.",
			units.Percent(100*busy/profiled.total), largest.name, units.Percent(100*largest.time/busy)))
	}
}

func (b block) topPhases() []phase {
	return lists.Filter(b.phases, func(p phase) bool { return !p.isSub })
}

func threadTable(blocks []block, all block) report.Table {
	threads := lists.GroupBy(blocks, func(b block) int { return b.thread })
	slices.SortFunc(threads, func(a, b []block) int { return cmp.Compare(a[0].thread, b[0].thread) })
	return analyzer.Fill(withPhases(schedulerThreadsTable, all.topPhases()), threads, 0, func(own []block) report.Row {
		total := sum(own)
		row := total.row(total.topPhases())
		row["thread"], row["rounds"] = own[0].thread, len(own)
		return row
	})
}

func roundTable(blocks []block) report.Table {
	blocks = slices.SortedStableFunc(slices.Values(blocks), func(a, b block) int {
		return cmp.Or(cmp.Compare(a.round, b.round), cmp.Compare(a.thread, b.thread))
	})
	var phases []phase
	named := map[string]bool{}
	rows := lists.Map(blocks, func(b block) report.Row {
		for _, p := range b.phases {
			if !named[p.name] {
				named[p.name] = true
				phases = append(phases, p)
			}
		}
		row := b.row(b.phases)
		row["round"], row["thread"] = b.round, b.thread
		return row
	})
	table := withPhases(schedulerRoundsTable, phases)
	table.Rows = rows
	return table
}

// withPhases is an empty table with a column for each phase in place of the declared one, whose name is open.
func withPhases(declared analyzer.Table, phases []phase) report.Table {
	table := declared.Of()
	at := slices.IndexFunc(declared.Columns, func(c report.Column) bool { return c.Name == "*" })
	table.Columns = slices.Insert(table.Columns, at, lists.Map(phases, func(p phase) report.Column {
		return report.Column{Name: p.name, Unit: report.Nanoseconds, Detail: p.isSub || p.time == 0}
	})...)
	return table
}

func (b block) row(phases []phase) report.Row {
	row := report.Row{}
	for _, p := range phases {
		row[p.name] = p.time
	}
	row["total_time"], row["loops"], row["tasks_scheduled"] = b.total, b.loops, b.tasks
	if b.wall > 0 {
		row["sched_cost"] = b.wall
	}
	return row
}

func phaseTable(declared analyzer.Table, all block) report.Table {
	return analyzer.Fill(declared.Of(), all.phases, 0, func(p phase) report.Row {
		row := report.Row{"phase": p.name, "time": p.time, "share": stats.Share(p.time, all.total)}
		if p.wait > 0 {
			row["waiting"] = p.wait
		}
		return row
	})
}

func describeOrchestrator(r *analyzer.Result, blocks []block, hasSchedulers bool) {
	if len(blocks) == 0 {
		return
	}
	rounds := orchestratorRoundsTable.Of()
	rounds.Detail = hasSchedulers
	for i, b := range blocks {
		row := report.Row{"round": i, "orch_cost": b.wall}
		if b.profiled {
			row["tasks"] = b.tasks
		}
		rounds.Rows = append(rounds.Rows, row)
	}
	r.Show(rounds)
	all := sum(lists.Filter(blocks, block.hasPhases))
	if all.tasks == 0 {
		r.Lack(submitMetric, "the build had no SIMPLER_ORCH_PROFILING", "perfrig run simpler-sched builds with it")
		return
	}
	r.Measure(submitMetric, all.total/float64(all.tasks))
	r.Show(phaseTable(orchestratorPhasesTable, all))
	for _, p := range all.phases {
		if p.name == "task+heap_alloc" && p.wait > all.total/2 && all.total > 0 {
			r.Say(orchestratorBlocked.Of(
				"The orchestrator waits for room in a ring for "+units.Percent(100*p.wait/all.total)+" of its time.",
				fmt.Sprintf("task+heap_alloc waited %s of %s", units.Duration(p.wait), units.Duration(all.total))))
		}
	}
}
