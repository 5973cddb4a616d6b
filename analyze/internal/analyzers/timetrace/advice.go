package timetrace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/ninja"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/units"
)

// Below these shares, in percent, a change is not worth the reader's attention.
const (
	worthSaving  = 1  // of the compile time
	holdsUp      = 10 // of the compile time
	worthWaiting = 2  // of the elapsed time
	// pathBound is the share of the elapsed time from which the critical path,
	// and not the number of cores, decides how long the build takes.
	pathBound = 80
	// oneAtATime is the share of the elapsed time with one step running from which a build is serial.
	oneAtATime = 95
)

// addAdvice gives the best candidate of each kind. The savings overlap, and each
// is an upper bound: clang charges shared work to whoever asks for it first. None is to cut
// an include, since a trace shows what one costs, and not whether it is needed.
func (e *explanation) addAdvice() {
	if e.filter.drills() {
		return
	}
	switch {
	case e.steps == nil || e.filter.file != nil:
		e.adviseOnSlowestFile()
	case e.steps.areProcesses():
		e.adviseOnProcesses()
		e.adviseOnSteps()
	case e.steps.isSerial():
		e.adviseMoreJobs()
	default:
		e.adviseOnSteps()
	}
	if header := e.bestOf(pchCandidatesTable); header != nil {
		e.Say(precompileHeader.Of(
			fmt.Sprintf("Precompiling %s saves %s.", header.name, e.atMost(header.saving())),
			fmt.Sprintf("%s parse it, and the build spends %s in it and in the headers that it includes",
				units.Plural(header.files, "file"), units.Duration(header.inclusive))))
	}
	if template := e.bestOf(externCandidatesTable); template != nil {
		e.adviseExtern(template)
	}
}

// bestOf gives the first of a table's candidates, or nil if that is not worth a change.
func (e *explanation) bestOf(candidates analyzer.Table) *entry {
	first := e.rankings[candidates.Name].first
	if len(first) == 0 || e.share(first[0].saving()) < worthSaving {
		return nil
	}
	return first[0]
}

func (e *explanation) atMost(saving int64) string {
	return fmt.Sprintf("at most %s (%s of the compile time)", units.Duration(saving), units.Percent(e.share(saving)))
}

func (e *explanation) adviseExtern(template *entry) {
	declaration := "extern template"
	if template.isClass {
		declaration += " class"
	}
	next := "declare it " + declaration + " in its header, and instantiate it in one source file; " +
		"an optimizing build still instantiates inline functions"
	e.Say(externTemplate.Try(next).Of(
		fmt.Sprintf("Instantiating %s once saves %s.", template.name, e.atMost(template.saving())),
		fmt.Sprintf("%s instantiate it, for %s in all, of which %s is in the backend",
			units.Plural(template.files, "file"), units.Duration(template.inclusive), units.Duration(template.self))))
}

func (e *explanation) adviseOnSlowestFile() {
	if len(e.units) < 2 || e.share(e.units[0].total) < holdsUp {
		return
	}
	slowest, second := e.units[0], e.units[1]
	gap := slowest.total - second.total
	if e.share(gap) < worthSaving {
		return
	}
	name := slowest.name
	if slowest.source != "" && slowest.side() == "" { // the sides of a GPU source share its name
		name = slowest.source
	}
	e.Say(holdsUpBuild.Try("see where its time goes with --file "+resolved.Quote(slowest.name)).Of(
		fmt.Sprintf("%s holds up the build: with enough cores, speeding it up saves at most %s.", name,
			units.Duration(gap)),
		fmt.Sprintf("it takes %s, and the next slowest file %s", units.Duration(slowest.total),
			units.Duration(second.total))))
}

// isSerial reports whether the build ran one step at a time, though its graph allows several.
func (s *steps) isSerial() bool {
	return len(s.path) > 0 && percent(s.Serial, s.Elapsed) >= oneAtATime && percent(s.pathTime, s.Elapsed) < pathBound
}

func (e *explanation) adviseMoreJobs() {
	s := e.steps
	e.Say(buildSerial.Of(
		fmt.Sprintf("The build ran one step at a time: more jobs save at most %s of the %s elapsed.",
			units.Duration(s.Elapsed-s.pathTime), units.Duration(s.Elapsed)),
		fmt.Sprintf("with enough cores only the critical path of %s is left; two cores save at most %s",
			units.Duration(s.pathTime), units.Duration(s.Elapsed-max(s.pathTime, s.Work/2)))))
}

// adviseOnProcesses has no graph, so it cannot tell which steps could have run together.
func (e *explanation) adviseOnProcesses() {
	const severalSteps, mostOfIt = 3, 50
	s := e.steps
	if len(s.Steps) >= severalSteps && percent(s.Serial, s.Elapsed-s.Idle) >= oneAtATime &&
		percent(s.delayAlone().saving, s.Elapsed) < mostOfIt {
		const next = "give the build tool more jobs, as with make -j; if it has them, each step waits for the last"
		e.Say(buildSerial.Try(next).Of("The build ran one step at a time.",
			units.Plural(len(s.Steps), "step")+" in "+units.Duration(s.Elapsed)))
	}
}

// delay is a step, with the elapsed time that would be saved if it took none.
type delay struct {
	step     ninja.Step
	saving   int64
	evidence string
}

// delayOnPath is for a build that is as long as its critical path. A step saves
// only the gap to the path that is the longest without it.
func (s *steps) delayOnPath() (worst delay) {
	const tried = 8 // each is a walk over the graph
	longest := slices.Clone(s.path)
	slices.SortStableFunc(longest, func(i, j int) int { return cmp.Compare(s.onPath[j], s.onPath[i]) })
	for _, at := range lists.First(longest, tried) {
		step := s.Steps[at]
		if step.Duration() <= worst.saving {
			break
		}
		rival, next := s.rival(at)
		if s.pathTime-next <= worst.saving {
			continue
		}
		worst = delay{step, s.pathTime - next, fmt.Sprintf("it takes %s of the critical path of %s",
			units.Duration(step.Duration()), units.Duration(s.pathTime))}
		if rival != "" {
			worst.evidence += fmt.Sprintf(", but the path through %s takes %s even without it", rival,
				units.Duration(next))
		}
	}
	return worst
}

// delayAlone is for a build that waited for cores, or whose graph is unknown. There
// a step holds up the build only while nothing else runs.
func (s *steps) delayAlone() delay {
	step := slices.MaxFunc(s.Steps, func(a, b ninja.Step) int { return cmp.Compare(a.Alone, b.Alone) })
	return delay{step, step.Alone, fmt.Sprintf("it takes %s, and for %s nothing else ran",
		units.Duration(step.Duration()), units.Duration(step.Alone))}
}

// delayObserved takes the step that left the most jobs' slots idle. One that ran while
// all were taken may be on the path only because another step waited for its slot.
func (s *steps) delayObserved() delay {
	slots := 1.0
	for _, step := range s.Steps {
		if step.Weighted > 0 && percent(step.Duration(), s.Elapsed) >= 1 {
			slots = max(slots, float64(step.Duration())/step.Weighted)
		}
	}
	const tieBreak = 0.01 // decides where the build had a single slot
	harm := func(i int) float64 {
		idle := s.Steps[i].Weighted/float64(max(s.Steps[i].Duration(), 1)) - 1/slots
		return float64(s.onPath[i]) * (idle + tieBreak)
	}
	at := slices.MaxFunc(s.path, func(i, j int) int { return cmp.Compare(harm(i), harm(j)) })
	evidence := "it takes " + units.Duration(s.onPath[at]) + " of the critical path"
	if alone := s.Steps[at].Alone; alone > 0 {
		evidence += ", and for " + units.Duration(alone) + " nothing else ran"
	}
	return delay{s.Steps[at], s.onPath[at], evidence}
}

func (e *explanation) adviseOnSteps() {
	s := e.steps
	worst := s.delayAlone()
	if s.areProcesses() && len(s.path) > 0 {
		worst = s.delayObserved()
	} else if percent(s.pathTime, s.Elapsed) >= pathBound {
		worst = s.delayOnPath()
	}
	if len(s.Steps) < 2 || percent(worst.saving, s.Elapsed) < worthWaiting {
		return
	}
	next := "make it faster, split it, or let it start sooner"
	if trace, compiles := s.traceOf(worst.step); compiles && len(e.units) > 0 {
		next = "split it or let it start sooner; see where its time goes with --file " + resolved.Quote(trace)
	}
	e.Say(holdsUpBuild.In(buildStepsTable).Try(next).Of(
		fmt.Sprintf("%s holds up the build: speeding it up saves at most %s of the %s elapsed.", worst.step.Name(),
			units.Duration(worst.saving), units.Duration(s.Elapsed)),
		worst.evidence))
}
