package swimlane

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// Nothing in either file ties it to the other, and task ids are small counters
// that every program shares. So a graph is judged by how it fits, with these
// shares allowed for records that were lost.
const (
	maxMissing  = 1  // percent of timed tasks: not in the graph
	maxUntimed  = 50 // percent of the graph's tasks: without rows
	maxReversed = 2  // percent of edges: the successor started before its predecessor ended
)

// Check refuses a graph of another workload, which would turn any verdict into
// a plausible wrong one. It reports lesser gaps as findings.
func (l *Linked) Check() ([]report.Finding, error) {
	var causes []string
	var result analyzer.Result
	missing, misplaced := l.misfits()
	if len(missing) > 0 {
		lack := fmt.Sprintf("it lacks %s of the %s, such as %s",
			units.Count(len(missing)), units.Plural(len(l.Tasks), "timed task"), missing[0])
		result.Say(tasksNotInGraph.Of("Some timed tasks are taken to have no dependencies.", "deps.json: "+lack))
		if stats.Share(len(missing), len(l.Tasks)) > maxMissing {
			causes = append(causes, lack)
		}
	}
	if len(misplaced) > 0 {
		causes = append(causes, fmt.Sprintf("%s, such as %s, ran on other cores than it says",
			units.Plural(len(misplaced), "task"), misplaced[0]))
	}
	if untimed, all := l.untimed(); untimed > 0 {
		lack := fmt.Sprintf("%s of its %s never ran", units.Count(untimed), units.Plural(all, "task"))
		result.Say(tasksNotTimed.Of(
			"Some tasks have no timing, so what waits for them counts as ready too early. Records were lost, "+
				"or the graph is of a larger case.",
			"deps.json: "+lack+", by the records"))
		if stats.Share(untimed, all) > maxUntimed {
			causes = append(causes, lack)
		}
	}
	if reversed, all := l.reversed(); stats.Share(reversed, all) > maxReversed {
		causes = append(causes, fmt.Sprintf("along %s of its %s a task started before the one that it needs had ended",
			units.Count(reversed), units.Plural(all, "edge")))
	}
	if len(causes) > 0 {
		return nil, errors.New(strings.Join(causes, "; "))
	}
	return result.Findings, nil
}

// misfits lists the timed tasks that the graph lacks, and those that ran on a type of core for which it has no kernel.
func (l *Linked) misfits() (missing, misplaced []task.ID) {
	for _, t := range l.Tasks {
		kernels := l.listed(t)
		// The oldest files name no kernels, so there any core fits.
		lacksKernel := func(row Row) bool { return kernelOn(kernels, row.Type) < 0 && kernels.First() >= 0 }
		switch {
		case t.Node == None || l.Graph.Nodes[t.Node].Kind == deps.Alloc:
			missing = append(missing, t.ID)
		case l.Graph.Nodes[t.Node].Kind == deps.Dummy || slices.ContainsFunc(t.Rows, lacksKernel):
			misplaced = append(misplaced, t.ID)
		}
	}
	return missing, misplaced
}

// untimed counts the graph's tasks that have no rows, without those that a predicate kept from running.
func (l *Linked) untimed() (untimed, all int) {
	for i, node := range l.Graph.Nodes {
		if node.Kind == deps.Submit {
			all++
			if l.TaskOf[i] == None {
				untimed++
			}
		}
	}
	for _, thread := range l.Threads {
		for _, phase := range thread.Phases {
			if phase.Kind == "predicated_skip" {
				untimed--
			}
		}
	}
	return untimed, all
}

// reversed counts the edges that the stamps contradict. With early dispatch, a task may rightly start too soon.
func (l *Linked) reversed() (reversed, all int) {
	for from, to := range l.waits {
		pred, succ := &l.Tasks[from], &l.Tasks[to]
		if l.Graph.Nodes[pred.Node].Early || l.Graph.Nodes[succ.Node].Early {
			continue
		}
		all++
		if pred.End > succ.Start+l.Tolerance {
			reversed++
		}
	}
	return reversed, all
}
