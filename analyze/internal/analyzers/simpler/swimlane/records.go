// Package swimlane reads simpler's task timing, in each layout it has had.
//
// Stamps stay integer ticks until a duration is reported, since a float cannot
// hold a cycle count. The two sides of a record are joined by core and register
// id, never by task, because one task may run on many cores.
package swimlane

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// CoreType is matrix or vector.
type CoreType uint8

// The types, and their number.
const (
	AIC CoreType = iota
	AIV
	CoreTypes
)

func (t CoreType) String() string { return [...]string{"aic", "aiv"}[t] }

// Row is one execution of a task on one core.
type Row struct {
	Task       task.ID
	Start, End int64
	// Dispatch and Finish are the scheduler's stamps. Only a Joined row has them.
	Dispatch, Finish int64
	Core             int32
	Kernel           int32 // task.NoKernel until a graph tells
	Type             CoreType
	Joined           bool
	order            int32 // among the rows of its task
}

// Phase is a stretch of a scheduler thread's work.
type Phase struct {
	Kind               string
	Start, End         int64
	Loop, Tasks        int64
	PopHits, PopMisses int64
	epoch              uint64
}

// Thread is a scheduler thread. Its ID is what cores are mapped to, and may skip numbers.
type Thread struct {
	ID     int32
	Phases []Phase
}

// Submit is the orchestrator's work on one task.
type Submit struct {
	Task       task.ID
	Start, End int64
	epoch      uint64
}

// Records is one file.
type Records struct {
	// Tick is the nanoseconds in a tick. HostTick is the same by the host's
	// clock, where the file has anchors to that, and otherwise equal.
	Tick, HostTick float64
	// Tolerance is how many ticks a stamp may be out between two cores.
	Tolerance int64
	Rows      []Row // by task; within a task, the joined ones first
	Threads   []Thread
	Submits   []Submit
	Simulated bool // known to come from the simulator

	coreThreads     []int32
	firstVectorCore int // -1 where the file does not list its cores

	// These count what the file lacks, or holds to no use.
	unmatched     int // scheduler rows with no core row
	invalid       int // core rows without sensible stamps
	runs          int
	phasesDropped int64
	truncated     bool
}

// ThreadOf is the scheduler thread that serves a core, or None.
func (r *Records) ThreadOf(core int32) int32 {
	if core < 0 || int(core) >= len(r.coreThreads) {
		return None
	}
	return r.coreThreads[core]
}

func (r *Records) lanes() [][]int32 {
	byCore := map[int32][]int32{}
	for i, row := range r.Rows {
		byCore[row.Core] = append(byCore[row.Core], int32(i))
	}
	return lists.Map(slices.Sorted(maps.Keys(byCore)), func(core int32) []int32 {
		lane := byCore[core]
		slices.SortStableFunc(lane, func(a, b int32) int { return cmp.Compare(r.Rows[a].Start, r.Rows[b].Start) })
		return lane
	})
}

var (
	unmatchedRecords = analyzer.Warning("unmatched_records", "")
	invalidRecords   = analyzer.Warning("invalid_records", "")
	phasesDropped    = analyzer.Warning("phases_dropped", "")
	severalRuns      = analyzer.Warning("several_runs", "")
	tasksNotInGraph  = analyzer.Finding{Code: "tasks_not_in_graph", Level: report.Warning, Chart: chart.TimelineKind}
	tasksNotTimed    = analyzer.Finding{Code: "tasks_not_timed", Level: report.Warning, Chart: chart.TimelineKind}
)

// About declares what the package gives, for the analyzer of which it is a part.
func About() analyzer.About {
	return analyzer.About{Findings: []analyzer.Finding{
		unmatchedRecords, invalidRecords, phasesDropped, severalRuns, tasksNotInGraph, tasksNotTimed,
	}}
}

// unjoined counts the rows that lack the scheduler's side.
func (r *Records) unjoined() (count int) {
	for _, row := range r.Rows {
		if !row.Joined {
			count++
		}
	}
	return count
}

// Losses reports what the file lacks, or holds to no use.
func (r *Records) Losses() []report.Finding {
	var result analyzer.Result
	if r.unmatched > 0 {
		result.Say(unmatchedRecords.Sayf("Left out %s with no record from the core.",
			units.Plural(r.unmatched, "scheduler record")))
	}
	if unjoined := r.unjoined(); unjoined > 0 && unjoined < len(r.Rows) {
		result.Say(unmatchedRecords.Sayf("The overhead model leaves out %s with no record from the scheduler.",
			units.Plural(unjoined, "core record")))
	}
	if r.invalid > 0 {
		result.Say(invalidRecords.Skipped(r.invalid, "core record", "", "no start, or no end after it"))
	}
	if r.phasesDropped > 0 || r.truncated {
		result.Say(phasesDropped.Sayf("The capture of scheduler phases is incomplete (%s dropped), "+
			"so the threads seem more idle than they were.", units.Count(r.phasesDropped)))
	}
	if r.runs > 1 {
		result.Say(severalRuns.Sayf("The file holds %s; this is the last.", units.Plural(r.runs, "run")))
	}
	return result.Findings
}
