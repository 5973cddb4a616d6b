package strace

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// Thresholds, all between medians. simpler's guide only says "about equal" and
// "dominates", so the numbers are ours.
const (
	aboutEqual = 0.8  // Orch and Sched as shares of Effective
	dominates  = 0.5  // a part as a share of its whole
	slowStart  = 1.25 // the first round against the median
)

// medians are 0 for the figures that no round has.
func (s *series) medians() (host, device, effective, orch, sched float64) {
	of := func(figure int) float64 { return s.summaries[figure].median }
	return of(hostTime), of(deviceTime), of(effectiveTime), of(orchTime), of(schedTime)
}

func (s *series) isHostBound() bool {
	host, device, _, _, _ := s.medians()
	return device > 0 && host-device > dominates*host
}

// addBounds says where a round's time goes.
func (s *series) addBounds(r *analyzer.Result) {
	host, device, effective, orch, sched := s.medians()
	var outside report.Finding // of time that is not spent on tasks
	switch {
	case s.isHostBound():
		outside = hostBound.Of(
			"Host-bound: "+units.Percent(100*(host-device)/host)+" of a round is spent outside the device.",
			fmt.Sprintf("Host %s, Device %s", units.Duration(host), units.Duration(device)))
		if phase, label, time := s.largestHostPhase(); phase != "" {
			outside.Evidence += fmt.Sprintf("; the largest host phase is %s, %s", label, units.Duration(time))
		}
	case effective > 0 && host > 0 && device-effective > dominates*host:
		outside = deviceFixedCost.Of(
			"The device's start-up and teardown take "+units.Percent(100*(device-effective)/host)+" of a round.",
			fmt.Sprintf("Device %s, of which Effective %s", units.Duration(device), units.Duration(effective)))
	}
	isOutside := outside != report.Finding{}
	if isOutside {
		if len(s.rounds) == 1 {
			outside.Level = report.Note // it may be set-up that the next round does not repeat
		}
		r.Say(outside)
	}
	evidence := fmt.Sprintf("Orch %s, Sched %s, Effective %s",
		units.Duration(orch), units.Duration(sched), units.Duration(effective))
	switch {
	case effective <= 0 || s.summaries[orchTime].count == 0:
	case min(orch, sched) >= aboutEqual*effective:
		r.Say(aicpuBound.Of("AICPU-bound: the orchestrator is still submitting for nearly as long as tasks run.",
			evidence))
	case !isOutside && sched >= aboutEqual*effective && orch < dominates*effective:
		r.Say(taskBound.Of("The orchestrator ends early, so the time goes into running and scheduling tasks.",
			evidence))
	}
}

// largestHostPhase names the phase that holds most of the time outside the device, in full and for a reader.
// The names are empty if there is none.
func (s *series) largestHostPhase() (phase, label string, largest float64) {
	for _, top := range s.tops {
		for _, n := range top.children {
			time, name := n.median, lastComponent(n.text)
			for _, child := range n.children {
				if child.role == deviceWall {
					time -= child.median
					name += " outside device_wall"
				}
			}
			if n.role == hostPhase && time > largest {
				phase, label, largest = n.text, name, time
			}
		}
	}
	return phase, label, largest
}

// addStartUp points out one-time set-up that is still in the figures.
func (s *series) addStartUp(r *analyzer.Result) {
	first, median := float64(s.rounds[0].times[hostTime]), s.summaries[hostTime].median
	switch {
	case s.warmup > 0:
	case len(s.rounds) == 1:
		r.Say(singleRound.Sayf("A single round includes one-time set-up, so it overstates Host."))
	case median > 0 && first > slowStart*median:
		r.Say(slowFirstRound.Sayf("Round 0 took %.1f times the median, and is counted.", first/median))
	}
}

// addDamage reports the markers that could not be used.
func (l *Log) addDamage(r *analyzer.Result) {
	if l.torn > 0 {
		evidence := "they are torn, so their spans are absent from their rounds; the log has " +
			units.Plural(l.torn+l.parsed, "marker")
		r.Say(tornMarkers.Skipped(l.torn, "marker", "", evidence))
	}
	if l.repeated > 0 {
		r.Say(repeatedMarkers.Sayf("%s repeated a span of the same round; the earliest counts, once.",
			units.Plural(l.repeated, "marker")))
	}
	if l.surplus > 0 {
		r.Say(surplusMarkers.Sayf("Left out %s past the limit of %d names in one round.",
			units.Plural(l.surplus, "marker"), maxSpans))
	}
}
