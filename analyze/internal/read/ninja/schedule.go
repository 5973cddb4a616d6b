package ninja

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
)

// Schedule is how a run used its time, in nanoseconds.
type Schedule struct {
	Elapsed int64 // from the first start to the last end
	Idle    int64 // with no step running
	Serial  int64 // with just one step running
	Work    int64 // the sum of the steps' durations
}

// Schedule sweeps over the run's starts and ends, and gives each step its part of the time.
func (r Run) Schedule() Schedule {
	type edge struct {
		at, change int64
		step       *Step
	}
	var s Schedule
	var edges []edge
	for i, step := range r.Steps {
		s.Work += step.Duration()
		edges = append(edges, edge{step.Start, +1, &r.Steps[i]}, edge{step.End, -1, &r.Steps[i]})
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	// A step's part is a running total at its end less that at its start.
	var share float64
	var running int64
	for i, e := range edges {
		passed := e.at - edges[max(i-1, 0)].at
		s.Elapsed += passed
		if running == 0 {
			s.Idle += passed
		} else {
			share += float64(passed) / float64(running)
		}
		if running == 1 {
			s.Serial += passed
		}
		running += e.change
		e.step.Weighted -= float64(e.change) * share
		e.step.Alone -= e.change * s.Serial
	}
	return s
}

// Graph gives the direct inputs of each output.
type Graph map[string][]string

// CriticalPath is the chain of dependent steps with the longest total duration,
// as indexes into Steps, first step first. What did not run takes no time.
func (r Run) CriticalPath(graph Graph) []int {
	stepOf := map[string]int{}
	for i, step := range r.Steps {
		for _, output := range step.Outputs {
			stepOf[output] = i
		}
	}
	type chain struct {
		time     int64
		previous string
	}
	longest := map[string]chain{}
	var visit func(output string) int64
	visit = func(output string) int64 {
		best, seen := longest[output]
		if seen {
			return best.time
		}
		longest[output] = chain{} // a cycle ends here
		for _, in := range graph[output] {
			if time := visit(in); time > best.time {
				best = chain{time, in}
			}
		}
		if step, ran := stepOf[output]; ran {
			best.time += r.Steps[step].Duration()
		}
		longest[output] = best
		return best.time
	}
	last, most := "", int64(-1)
	for _, step := range r.Steps {
		for _, output := range step.Outputs {
			if time := visit(output); time > most {
				last, most = output, time
			}
		}
	}
	var path []int
	for ; last != ""; last = longest[last].previous {
		if step, ran := stepOf[last]; ran {
			path = append(path, step)
		}
	}
	slices.Reverse(path)
	return path
}

// Unknown counts the run's steps that the graph does not have.
func (r Run) Unknown(graph Graph) int {
	isKnown := func(output string) bool { _, known := graph[output]; return known }
	return len(lists.Filter(r.Steps, func(step Step) bool { return !slices.ContainsFunc(step.Outputs, isKnown) }))
}
