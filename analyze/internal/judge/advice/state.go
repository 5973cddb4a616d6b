package advice

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// The thresholds are perfrig's own, and times are in nanoseconds. docs/reference/profiles.md lists them.
const (
	shortestRun = 10e6
	busyCPUs    = 0.8
	// Events explain a time if they could fill it at these costs for each.
	slowestMajorFault, slowestMinorFault = 10e6, 10e3
	// Minor faults are what limits a workload once the kernel has this share of the CPU time.
	faultingShare = 40
)

// state is what limits a workload. It is decided once: a profile's verdict words
// it, and without a verdict the rules about time off the CPU do.
type state int

const (
	unknown state = iota
	tooShort
	cpuBound
	pagingIn
	mappingPages
	contended
	waiting
)

func (s *subject) classify() state {
	u, cpus := s.usage, s.cpus()
	switch {
	case !cpus.Known:
		return unknown
	case u.Wall.Below(shortestRun):
		return tooShort
	}
	found := s.byCounts()
	if s.wall != nil {
		found = s.byPath()
	}
	mapping := s.inSystem().AtLeast(faultingShare) && s.faultsFillSystemTime()
	if mapping && found != pagingIn && cpus.AtLeast(busyCPUs/4) {
		return mappingPages
	}
	return found
}

// byPath goes by the measured states. A bystander may keep a CPU busy while the path sleeps.
func (s *subject) byPath() state {
	w := s.wall
	blocked, runnable := w.Blocked, w.Runnable
	if s.cpus().AtLeast(busyCPUs) {
		// The path then probably waits for the workload's own threads: for their work, or for their CPUs.
		blocked, runnable = blocked-w.Unexplained, 0
	}
	switch {
	case blocked+runnable <= (1-busyCPUs)*w.Elapsed:
		return cpuBound
	case runnable > blocked:
		return contended
	case w.Paging > blocked/2:
		return pagingIn
	}
	return waiting
}

// byCounts cannot tell a wait from the lack of a CPU, as the counts do not say how long either took.
func (s *subject) byCounts() state {
	// Major faults explain the idle time if they could fill it, and are at least half of the waits.
	u := s.usage
	idleTime := u.Wall.Value * s.idle() / 100
	switch {
	case s.cpus().AtLeast(busyCPUs):
		return cpuBound
	case u.Wall.Known && u.MajorFaults.AtLeast(idleTime/slowestMajorFault) && !u.Waits.Above(2*u.MajorFaults.Value):
		return pagingIn
	}
	return waiting
}

// idle is the share of the time with no thread on a CPU, at the least.
func (s *subject) idle() float64 { return 100 * (1 - s.cpus().Value) }

// ofPath is the share of a part of the critical path.
func (s *subject) ofPath(time float64) float64 { return 100 * time / s.wall.Elapsed }

func (s *subject) faultsFillSystemTime() bool {
	return s.usage.System.Known && s.usage.MinorFaults.AtLeast(s.usage.System.Value/slowestMinorFault)
}

// These steps are worded alike wherever they are given, so that a short report has each once.
const (
	needsCPUs   = "run fewer threads, or measure on a quiet host"
	needsMemory = "give it more memory or touch less; if this was a cold start, try --warmup 1"
	needsReuse  = "use memory again rather than map it afresh, or use huge pages"
)

var (
	tooShortVerdict  = analyzer.Note("too_short", "")
	cpuBoundVerdict  = analyzer.Finding{Code: "cpu_bound", Level: report.Advice}
	pagingVerdict    = analyzer.Finding{Code: "paging", Level: report.Advice, Next: needsMemory}
	contendedVerdict = analyzer.Finding{Code: "cpu_contended", Level: report.Advice, Next: needsCPUs}
	waitingVerdict   = analyzer.Finding{Code: "waiting", Level: report.Advice}
)

// verdict words the state, which must be known.
func (s *subject) verdict() report.Finding {
	u, cpus := s.usage, s.cpus().Value
	evidence := fmt.Sprintf("%s of CPU time in %s", units.Duration(s.cpuTime().Value), units.Duration(u.Wall.Value))
	if w := s.wall; w != nil {
		// The usage may be that of another pass, whose times the path would not add up to.
		evidence = fmt.Sprintf("of %s, the critical path was running for %s, runnable for %s and blocked for %s",
			units.Duration(w.Elapsed), units.Duration(w.Running), units.Duration(w.Runnable), units.Duration(w.Blocked))
	} else if u.Waits.Known {
		evidence += fmt.Sprintf("; %s, %s, %s",
			counted(u.Waits, "wait"), counted(u.Preemptions, "preemption"), counted(u.MajorFaults, "major fault"))
	}
	switch s.state {
	case tooShort:
		return tooShortVerdict.Of("The workload is too short to tell what limits it.", evidence)
	case cpuBound:
		return cpuBoundVerdict.Of(fmt.Sprintf("CPU-bound: it kept %.2f CPUs busy.", cpus), evidence)
	case pagingIn:
		faults := counted(u.MajorFaults, "page fault")
		if s.wall != nil {
			faults = "page faults for " + units.Percent(s.ofPath(s.wall.Paging)) + " of the time"
		}
		return pagingVerdict.Of("Paging: it waited for storage in "+faults+".", evidence)
	case mappingPages:
		message := fmt.Sprintf("Paging: %s of its CPU time is in the kernel, with %s.",
			units.Percent(s.inSystem().Value), counted(u.MinorFaults, "minor fault"))
		return pagingVerdict.Try(needsReuse+"; --event page-faults shows where they happen").Of(message, evidence)
	case contended:
		share := units.Percent(s.ofPath(s.wall.Runnable))
		opening := "Short of CPUs"
		if s.wall.Running > s.wall.Blocked {
			opening = "CPU-bound, and short of CPUs"
		}
		return contendedVerdict.Of(opening+": it waited for one for "+share+" of the time.", evidence)
	}
	if s.wall != nil {
		share := units.Percent(s.ofPath(s.wall.Blocked))
		return waitingVerdict.Of("Waiting: it was blocked for "+share+" of the time.", evidence)
	}
	message := "Waiting or preempted: it was off the CPU for at least " + units.Percent(s.idle()) + " of the time."
	return waitingVerdict.Try("the capture wall tells which, and where").Of(message, evidence)
}

// counted words a mean count as a whole number.
func counted(figure facts.Figure, noun string) string { return units.Plural(int64(figure.Value), noun) }
