package frames

import (
	"fmt"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

func (v *traceView) lostEvents() int64 {
	loss := v.Loss
	lost := int64(loss.Lost + loss.Untimed + loss.Unopened + loss.Unclosed + loss.AsyncUnpaired)
	for _, thread := range v.Full {
		lost += thread.Full.Lost
	}
	return lost
}

// sayLosses tells of all that is missing from the figures.
func (v *traceView) sayLosses() {
	loss := v.Loss
	if loss.Cut || loss.ReadError != nil {
		finding := traceCut.Cut("The trace", fmt.Sprintf("it ends after %s of JSON, with %s and %s",
			units.Bytes(loss.End), units.Plural(v.Events, "whole event"), units.Plural(v.Slices, "slice")))
		if loss.ReadError != nil {
			finding.Evidence += ": " + loss.ReadError.Error()
		}
		if v.AnyPS5 {
			finding.Evidence += "; AnyPS5 writes thread after thread and the presents last, " +
				"so whole threads may be missing"
			finding.Next = `stop the app only after "[trace] wrote", as perfrig run aps5 does`
		}
		v.Say(finding)
	}
	damage := loss.Damage
	damage.Cut = false
	switch {
	case loss.Lost > 0:
		v.Say(traceDamaged.Skipped(loss.Lost, "event", "", damage.String()))
	case damage.String() != "":
		v.Say(traceDamaged.Cut("The trace", damage.String()))
	}
	v.sayFullBuffers()
	v.sayUnused()
	v.sayOverlaps()
}

// sayFullBuffers tells of full buffers. AnyPS5 has one for each thread, and
// Chromium has one for each process or, in later versions, one for all.
func (v *traceView) sayFullBuffers() {
	finding := traceBufferFull
	if !v.AnyPS5 {
		finding.Next = "record a shorter time or fewer categories, or enlarge the buffer"
	}
	if chunks := v.Loss.Chunks; chunks > 0 {
		v.Say(finding.Dropped(int(chunks), 0, "block",
			"Chromium's buffer was full, so the trace lacks the events at the start or the end of the recording"))
	}
	told := map[string]bool{}
	for _, thread := range v.Full {
		owner, evidence := thread.Name, units.Plural(thread.Full.Lost, "event")+" lost"
		switch {
		case told[thread.PID]:
			continue
		case !v.AnyPS5:
			told[thread.PID] = true
			owner = thread.Process
			evidence = "trace_buffer_overflowed in pid " + thread.PID
		case thread.Full.Lost == 0:
			evidence = "inferred: the summary says only that events were dropped, and this thread has the most"
		}
		message := fmt.Sprintf("The buffer of %s was full after %s of %s. Its figures describe only that time.",
			owner, units.Duration(thread.Covered), units.Duration(v.Duration()))
		v.Say(finding.Of(message, evidence))
	}
}

func (v *traceView) sayOverlaps() {
	var count int
	var threads []string
	for _, thread := range v.Threads {
		if thread.Overlaps > 0 {
			count += thread.Overlaps
			threads = append(threads, thread.Name)
		}
	}
	evidence := "on " + units.List(threads, 3) + "; the time that two share is self time of the one that started last"
	if count > 0 {
		v.Say(slicesOverlap.Suspect(count, "slice", "overlapping another without nesting", evidence))
	}
}

// sayUnused counts the whole events that enter no figure.
func (v *traceView) sayUnused() {
	loss := v.Loss
	var parts []string
	count := func(events int, noun, what string) {
		if events > 0 {
			parts = append(parts, units.Plural(events, noun)+" "+what)
		}
	}
	count(loss.Unclosed, "slice", "that never ended (B without E)")
	count(loss.Unopened, "slice", "that never began (E without B)")
	count(loss.Untimed, "event", "without a usable ts or dur")
	count(loss.AsyncUnpaired, "async event", "without a partner")
	count(loss.Causal, "causal event", "that would overlap the slices")
	if len(parts) == 0 {
		return
	}
	finding := traceEventsUnused.Of("Left out "+strings.Join(parts, ", ")+".", "")
	if loss.Unclosed+loss.Unopened+loss.Untimed > 0 {
		finding.Level = report.Warning
		finding.Message += " Busy times may be too low."
	}
	if len(loss.StillOpen) > 0 {
		finding.Evidence = "still open at the end: " + strings.Join(loss.StillOpen, ", ")
	}
	v.Say(finding)
}
