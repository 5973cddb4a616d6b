package overhead

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// Name is the "analyzer" of the sections.
const Name = "scheduler-overhead"

// The verdict's thresholds, in percent of the makespan, are those of simpler's own model.
const (
	boundFrom   = 25
	limitedFrom = 8
)

const fullCapture = "record with --enable-chip-swimlane 4"

// Result works out the model for records that have rows. If they have no graph, noGraph
// says why, and what needs none is still given.
func Result(linked *swimlane.Linked, noGraph string, names task.Names) analyzer.Result {
	r := analyzer.Result{Section: report.Section{Analyzer: Name, Title: "simpler scheduler overhead"}}
	joined := linked.Joined()
	if len(joined.Rows) > 0 {
		linked = joined
	}
	m := newModel(linked)
	r.Measure(makespanMetric, m.ns(m.window.Length()))
	if len(joined.Rows) == 0 {
		// This is all that level 1 can give. Overheads from its missing stamps would be nonsense.
		for _, metric := range []analyzer.Metric{shareMetric, headMetric, tailMetric} {
			r.Lack(metric, "the records have no dispatch or finish times, as at level 1", fullCapture)
		}
		r.Show(m.kernelTable(names))
		m.addCounts(&r)
		return r
	}
	var w waits
	if m.Graph == nil {
		r.Lack(shareMetric, noGraph, "run the case with --enable-dep-gen, and name both output folders")
	} else {
		w = m.addVerdict(&r)
	}
	r.Show(m.headTailTable(), m.kernelTable(names))
	r.Measure(headMetric, m.mean(m.heads))
	r.Measure(tailMetric, m.mean(m.tails))
	m.addSwitches(&r, w)
	m.addCounts(&r)
	m.addThreads(&r)
	return r
}

func (m *model) addCounts(r *analyzer.Result) {
	r.Measure(tasksMetric, float64(len(m.Tasks)))
	r.Measure(rowsMetric, float64(len(m.Rows)))
}

func (m *model) addVerdict(r *analyzer.Result) waits {
	ready := m.readyTimes()
	w := m.waits(ready)
	has, makespan := w.has.Length(), m.window.Length()
	if makespan > 0 {
		share := stats.Share(has, makespan)
		r.Measure(shareMetric, share)
		r.Say(m.verdict(share, has))
		m.addSubmission(r, share, ready)
	}
	g := m.gatingPath()
	r.Measure(hasMetric, m.ns(has))
	r.Measure(allMetric, m.ns(w.all.Length()))
	r.Measure(gatingSpanMetric, m.ns(g.span))
	r.Measure(gatingExecMetric, m.ns(g.exec))
	r.Measure(gatingSchedulerMetric, m.ns(g.scheduler))
	r.Measure(hopsMetric, float64(g.hops))
	return w
}

func (m *model) verdict(share float64, has int64) report.Finding {
	finding, verdict := computeBound, "compute/dependency-bound"
	switch {
	case share >= boundFrom:
		finding, verdict = schedulerBound, "scheduler-bound"
	case share >= limitedFrom:
		finding, verdict = partiallyLimited, "partially scheduler-limited"
	}
	return finding.Of(
		fmt.Sprintf("The tasks are %s: for %s of the makespan a task was ready while a core was free.",
			verdict, units.Percent(share)),
		fmt.Sprintf("%s of %s; mean Head OH %s, Tail OH %s", units.Duration(m.ns(has)),
			units.Duration(m.ns(m.window.Length())), units.Duration(m.mean(m.heads)), units.Duration(m.mean(m.tails))))
}

// addSubmission covers the verdict's blind spot: the scheduler cannot dispatch what it has not been given.
func (m *model) addSubmission(r *analyzer.Result, share float64, ready []int64) {
	if len(m.Submits) == 0 {
		return
	}
	afterSubmit := stats.Share(m.waits(m.afterSubmission(ready)).has.Length(), m.window.Length())
	r.Measure(submittedMetric, afterSubmit)
	if share >= limitedFrom && afterSubmit <= share*2/3 {
		r.Say(lateSubmission.Of(
			"Much of that overhead is the orchestrator's: tasks were ready before it had submitted them.",
			fmt.Sprintf("counted from submission, the overhead is %s, not %s",
				units.Percent(afterSubmit), units.Percent(share))))
	}
}
