package frames

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/summary"
	"github.com/perfrig/perfrig/analyze/internal/read/aps5"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// muchFolded is the share of a thread's time, in percent, from which its folded slices matter.
const muchFolded = 10

// saySummary says what the summary line knows of losses, or what its lack costs.
func (v *traceView) saySummary() {
	if v.Line != nil && len(v.Full) == 0 {
		sayDropped(v.Result, v.Line)
	}
	if v.Line != nil || v.Loss.Cut && v.summary == nil {
		return
	}
	finding := summaryMissing.Of("No summary line was found for this trace.", "")
	finding.Next = fmt.Sprintf("put %s beside the trace, or name it with --%s", aps5.SummaryName, summaryFlag)
	if v.summary != nil {
		finding.Next = fmt.Sprintf(
			"no line of %s has this trace's name or its frame times: check that it is from the same run",
			v.summary.path)
	}
	if n := len(v.Frames); n > 0 && v.Frames[n-1].Open {
		finding.Message += " Its last frame is open-ended, and counts as far as its slices go."
		finding.Evidence = v.frameLabel(v.Frames[n-1])
	}
	v.Say(finding)
}

func sayDiagnostics(section *analyzer.Result, line *summary.Line) {
	if names := line.Diagnostics(); len(names) > 0 {
		section.Say(loggingSwitches.Of("AnyPS5 was logging diagnostics, which disturbs its timing.",
			"set by "+units.List(names, defaultListed)))
	}
}

func foldsMuch(thread *digest.Thread) bool {
	return thread.Percent(thread.BusyAtMost()-thread.Busy) >= muchFolded
}

func (v *traceView) sayFolded() {
	for _, thread := range v.Threads {
		if foldsMuch(thread) {
			v.Say(shortSlices.Of(
				fmt.Sprintf("%s is between %s and %s busy: slices under 20 µs are folded, "+
					"and can explain its untraced time.",
					thread.Name, units.Percent(thread.Percent(thread.Busy)),
					units.Percent(thread.Percent(thread.BusyAtMost()))),
				fmt.Sprintf("%s untraced and %s folded; that sum counts parents and children alike, "+
					"so it is an upper bound",
					units.Duration(thread.Untraced()), units.Duration(thread.Folded))))
		}
	}
}

// waitsForWorkers picks the slices in which Go and Bazel sit out a whole build.
func waitsForWorkers(name string) bool {
	return strings.HasPrefix(name, "exec.Builder.Do (") || name == "Parallel Evaluator evaluation"
}

// sayLargest gives the answer for a trace that is not AnyPS5's.
func (v *traceView) sayLargest() {
	var busy float64
	var top digest.Total
	for _, total := range v.Totals {
		busy += float64(total.Self)
		if total.Self > top.Self && !waitsForWorkers(total.Name) {
			top = total
		}
	}
	switch {
	case top.Self > 0:
		finding := largestSelfTime.Of(
			fmt.Sprintf("%s has the most self time: %s of all that was traced.", top.Name,
				units.Percent(stats.Share(float64(top.Self), busy))),
			fmt.Sprintf("%s in %s, the longest %s", units.Duration(top.Self), units.Plural(top.Count, "slice"),
				units.Duration(top.Longest)))
		if slices.ContainsFunc(v.Totals, func(total digest.Total) bool { return total.Self > top.Self }) {
			finding.Message = "Apart from the waits for worker threads, " + finding.Message
		}
		if elapsed := float64(v.Duration()); busy < elapsed/2 {
			finding.Message += fmt.Sprintf(" But at least %s of the trace's time lies in no slice.",
				units.Percent(100*(1-busy/elapsed)))
		}
		if float64(top.Self) == busy { // it has no rival, so this tells nothing
			finding.Prominence = report.InHeading
		}
		v.Say(finding)
	case len(v.Threads) == 0:
		v.Say(noSlices.Sayf("The trace has no slices on any thread, so there are no busy times."))
	}
}

func (v *traceView) sayPseudoTracks() {
	var pseudo []string
	for _, track := range v.Tracks {
		switch {
		case !track.Pseudo || len(track.Slices) == 0:
		case track.Name == "Critical Path":
			pseudo = append(pseudo, track.Name)
		default:
			pseudo = append(pseudo, v.Names[track.Slices[0].Name])
		}
	}
	if len(pseudo) > 0 {
		v.Say(pseudoTracks.Of(
			fmt.Sprintf("Left out %s that would count the time of the threads again.",
				units.Plural(len(pseudo), "track")),
			units.List(pseudo, 3)))
	}
}
