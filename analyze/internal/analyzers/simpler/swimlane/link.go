package swimlane

import (
	"iter"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/internal/lists"
)

// None stands for a node, a task or a thread where there is none.
const None = -1

// Task is a task over all its rows.
type Task struct {
	ID                           task.ID
	Rows                         []Row
	Dispatch, Start, End, Finish int64
	Node                         int32 // in the graph
}

// Linked is the records by task, with the tasks' places in a graph.
type Linked struct {
	*Records
	Tasks  []Task
	Lanes  [][]int32   // for each core in order, the indexes of its rows in order of start
	Graph  *deps.Graph // may be nil
	TaskOf []int32     // for each node
}

// Link groups the rows into tasks, and finds those in a graph, which may be nil.
func (r *Records) Link(graph *deps.Graph) *Linked {
	l := &Linked{Records: r, Lanes: r.lanes(), Graph: graph, Tasks: make([]Task, 0, len(r.Rows))}
	from := 0
	for i, row := range r.Rows {
		if i == 0 || row.Task != r.Rows[i-1].Task {
			from = i
			l.Tasks = append(l.Tasks, Task{ID: row.Task, Dispatch: row.Dispatch, Start: row.Start, Node: None})
		}
		t := &l.Tasks[len(l.Tasks)-1]
		t.Rows = r.Rows[from : i+1]
		t.Dispatch, t.Start = min(t.Dispatch, row.Dispatch), min(t.Start, row.Start)
		t.End, t.Finish = max(t.End, row.End), max(t.Finish, row.Finish)
	}
	if graph != nil {
		l.TaskOf = slices.Repeat([]int32{None}, len(graph.Nodes))
		for i, t := range l.Tasks {
			if node, found := graph.Find(t.ID); found {
				l.Tasks[i].Node, l.TaskOf[node] = node, int32(i)
			}
		}
	}
	return l
}

// Joined leaves out the rows that lack the scheduler's stamps.
func (l *Linked) Joined() *Linked {
	if l.unjoined() == 0 {
		return l
	}
	records := *l.Records
	records.Rows = lists.Filter(l.Rows, func(row Row) bool { return row.Joined })
	return records.Link(l.Graph)
}

// Predecessors gives the timed tasks that a task needs directly.
func (l *Linked) Predecessors(of int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		if l.Tasks[of].Node == None {
			return
		}
		for _, edge := range l.Graph.In(l.Tasks[of].Node) {
			if pred := l.TaskOf[edge.From]; pred != None && pred != of && !yield(pred) {
				return
			}
		}
	}
}

// waits gives the edges along which one timed task waits for another.
func (l *Linked) waits(yield func(pred, succ int32) bool) {
	for _, edge := range l.Graph.Edges {
		pred, succ := l.TaskOf[edge.From], l.TaskOf[edge.To]
		if edge.Waits && pred != None && succ != None && pred != succ && !yield(pred, succ) {
			return
		}
	}
}

// listed are the kernels that the graph has for a task.
func (l *Linked) listed(t Task) task.Kernels {
	if t.Node == None {
		return task.NoKernels()
	}
	return l.Graph.Nodes[t.Node].Kernels
}

// Kernels are those after which a task is named: the graph's, or else those of its rows.
func (l *Linked) Kernels(t Task) task.Kernels {
	kernels := l.listed(t)
	if kernels.First() < 0 {
		for _, row := range t.Rows {
			kernels[row.Type] = row.Kernel
		}
	}
	return kernels
}

// NameKernels gives each row the kernel that the graph has for its core.
//
// simpler numbers the two vector cores of a cluster one after the other, and runs a
// task's first vector kernel on the first of them and its second on the second.
func (l *Linked) NameKernels() {
	first := l.firstVectorCore
	if first < 0 {
		first = l.lowestPairedCore()
	}
	for _, t := range l.Tasks {
		kernels := l.listed(t)
		for i, row := range t.Rows {
			kernel := kernelOn(kernels, row.Type)
			if row.Type == AIV && (int(row.Core)-first)%2 != 0 && kernels[2] >= 0 {
				kernel = kernels[2]
			}
			if kernel >= 0 {
				t.Rows[i].Kernel = kernel
			}
		}
	}
}

// lowestPairedCore is the lowest vector core of the tasks with two vector kernels, and so the first of a cluster.
func (l *Linked) lowestPairedCore() int {
	lowest := math.MaxInt32
	for _, t := range l.Tasks {
		kernels := l.listed(t)
		for _, row := range t.Rows {
			if row.Type == AIV && min(kernels[1], kernels[2]) >= 0 {
				lowest = min(lowest, int(row.Core))
			}
		}
	}
	return lowest
}

// kernelOn is the first of a task's kernels that runs on a type of core.
func kernelOn(kernels task.Kernels, core CoreType) int32 {
	if core == AIV && kernels[1] < 0 {
		return kernels[2]
	}
	return kernels[core]
}
