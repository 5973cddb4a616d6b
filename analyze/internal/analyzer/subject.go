package analyzer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Subject is all passes of one variant on one host, or a set of loose files.
type Subject struct {
	Run  *rundir.Run // nil for loose files
	Host *rundir.Host
	// Executions are those that count: no warm-up, and none that failed. Loose
	// files make up a single one, with no Record.
	Executions []*Execution
	// Others are the warm-ups and failures. Their files may explain what went
	// wrong, but give no metric.
	Others []*Execution
	// Service names the one whose executions these are. It is empty for the command.
	Service string
}

// ServiceLabel is the label of the sections of a service.
const ServiceLabel = "service"

// Services gives a subject for each service of the executions, in the order of their start.
func (s *Subject) Services() []*Subject {
	servicesOf := func(executions []*Execution) (all []*Execution) {
		for _, execution := range executions {
			all = append(all, execution.Services...)
		}
		return all
	}
	var all []*Subject
	others := servicesOf(s.Others)
	for _, own := range lists.GroupBy(servicesOf(s.Executions), func(e *Execution) string { return e.Service }) {
		name := own[0].Service
		isOwn := func(e *Execution) bool { return e.Service == name }
		all = append(all, &Subject{s.Run, s.Host, own, lists.Filter(others, isOwn), name})
	}
	return all
}

// Passes splits the executions that count by pass, with the clean one first.
func (s *Subject) Passes() [][]*Execution {
	recorded := lists.Filter(s.Executions, func(e *Execution) bool { return e.Record != nil })
	passes := lists.GroupBy(recorded, func(e *Execution) string { return e.Record.Pass })
	slices.SortStableFunc(passes, func(a, b []*Execution) int {
		return lists.TrueFirst(a[0].IsClean(), b[0].IsClean())
	})
	return passes
}

// Clean gives the executions of the clean pass that count.
func (s *Subject) Clean() []*Execution { return lists.Filter(s.Executions, (*Execution).IsClean) }

// EmptyFiles names the empty files that were meant for an analyzer, which is never offered one.
func (s *Subject) EmptyFiles(meant func(name string) bool) error {
	var faults []error
	for _, execution := range s.Executions {
		for _, file := range execution.All {
			if file.Size == 0 && meant(file.Name) {
				faults = append(faults, fmt.Errorf("%s is empty", file.Path))
			}
		}
	}
	return errors.Join(faults...)
}

// Execution is one process tree and the files that it left.
type Execution struct {
	Record *rundir.Execution // nil for loose files
	Series *resolved.Series  // nil for loose files
	// Source names the execution's folder, or the paths that the user gave.
	Source string
	// Given are those paths. It is nil in a run.
	Given []string
	// Files are those that the analyzer reads, in order of name, and never empty
	// ones. All holds every file, as it is stored.
	Files, All []*File
	// Services ran beside the command, on its clock. Each has its name in Service, and the files of its own folder.
	Services    []*Execution
	Service     string
	TimeToReady time.Duration // 0 if this execution did not wait for the service
	// During is the part to which the analyzers with DuringFlag keep. It is nil for the whole.
	During    *observed.Selection
	Questions []*Question
}

// Clock is what aligns the execution's sources. It is nil if that is not known.
func (e *Execution) Clock() *observed.Clock {
	if e == nil || e.Record == nil || e.Record.Clock == nil || e.Record.Times == nil {
		return nil
	}
	exec := e.Record.Clock
	return &observed.Clock{
		Monotonic: int64(exec.Monotonic), Wall: exec.Wall.UnixNano(), Elapsed: int64(e.Record.Times.Wall),
	}
}

// IsClean reports whether it is of a run's clean pass.
func (e *Execution) IsClean() bool { return e.Record != nil && e.Record.Pass == resolved.CleanPass }

// Captures reports whether the execution's pass has a capture.
func (e *Execution) Captures(name string) bool {
	isIt := func(c resolved.Capture) bool { return c.Name == name }
	return e.Series != nil && slices.ContainsFunc(e.Series.Captures, isIt)
}

// Inputs gives the files of some formats, with a log's parts in its place.
func (e *Execution) Inputs(formats []string) (files []*File) {
	for _, file := range e.All {
		switch {
		case file.Size == 0 || !slices.ContainsFunc(formats, file.Is):
		case file.Parts == nil:
			files = append(files, file)
		default:
			files = append(files, file.Parts...)
		}
	}
	return files
}
