package wall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// advice puts the top of the table in words.
func (c *criticalPath) advice(holdups []holdup, during *observed.Selection) []report.Finding {
	const shortestRun = 10e6
	if c.elapsed < shortestRun {
		return nil
	}
	whole := units.Duration(c.elapsed)
	if during != nil {
		whole += " during " + during.Name
	}
	leaders, next := c.leaders(holdups)
	evidence := cmp.Or(c.byFunction(holdups), c.byProgram())
	return []report.Finding{pathAdvice.Try(next).Of("Of "+whole+", "+leaders+".", evidence)}
}

// leaders words the first row, and the second if it is large. It also gives what to try against the first.
func (c *criticalPath) leaders(holdups []holdup) (message, next string) {
	const leastShare = 10
	top := holdups[0]
	message = fmt.Sprintf("%.0f%% went to %s", stats.Share(top.time, c.elapsed), top.describe())
	if len(holdups) > 1 {
		if share := stats.Share(holdups[1].time, c.elapsed); share >= leastShare {
			message += fmt.Sprintf(", and %.0f%% to %s", share, holdups[1].describe())
		}
	}
	_, next = top.wording()
	if top.function == notSampled && c.hasSamples {
		next = "such time is mostly in the kernel, which is sampled for root, or in very brief processes"
	} else if top.function == notSampled {
		next = "add the capture samples to see in which functions"
	}
	return message, next
}

// byFunction names a function that costs little in each of many commands, but more than the first row
// in all of them together. It is empty if there is none.
func (c *criticalPath) byFunction(holdups []holdup) (words string) {
	most := holdups[0].time
	for _, rows := range lists.GroupBy(holdups, func(h holdup) holdupKey {
		h.process = ""
		return h.holdupKey
	}) {
		sum := joined(rows)
		if sum.time > most && !slices.Contains([]string{"", exiting, notSampled, otherFunctions}, sum.function) {
			most, sum.process = sum.time, sum.thread
			words = fmt.Sprintf("over %d commands, %.0f%% went to %s", len(rows), stats.Share(most, c.elapsed), sum.describe())
		}
	}
	return words
}

// byProgram sums the path of a build, whose rows are many and small. It is empty if it would say nothing new.
func (c *criticalPath) byProgram() string {
	const mostNamed, leastShare = 4, 2
	times := tally{}
	for _, p := range c.timedParts() {
		times[p.program.Name] += p.time
	}
	var parts []string
	for _, name := range lists.First(times.longestFirst(), mostNamed) {
		if share := stats.Share(times[name], c.elapsed); share >= leastShare {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", name, share))
		}
	}
	if len(times) < 2 || len(parts) < 2 && len(times) < mostNamed {
		return ""
	}
	return "the critical path by program: " + strings.Join(parts, ", ")
}

// describe says who did what, and where.
func (h holdup) describe() string {
	const longest = 40
	who := text.Snip(units.Command(h.process, longest), longest, "…") + ", "
	words, _ := h.wording()
	if h.object != "" && h.kind != rundir.WaitSleep && !strings.HasPrefix(h.object, "0x") {
		words += " (" + h.object + ")"
	}
	switch h.function {
	case "", otherFunctions:
	case notSampled:
		words += " where it was not sampled"
	case exiting:
		words += " as it exited"
	default:
		words += place{h.function, h.line, h.native}.String()
	}
	if h.wakerUnknown {
		words += ", with no known waker"
	}
	return who + words
}

// wording has no remedy for running code, on which the profile advises.
func (h holdup) wording() (doing, remedy string) {
	switch h.state {
	case observed.Running:
		return "running", ""
	case observed.Runnable:
		return "waiting for a CPU", "run fewer threads, or measure on a quiet host"
	case observed.Blocked:
	}
	switch h.kind {
	case rundir.WaitSleep:
		return "asleep", "wait for the event itself rather than for a time, or shorten the sleep"
	case rundir.WaitLock:
		return "waiting for a lock", "see in the table waits who else takes it"
	case rundir.WaitGIL:
		return "waiting for the GIL", "use processes for this work, or native code that releases the GIL"
	case rundir.WaitPipe:
		return "waiting on a pipe", "profile the other end together with it"
	case rundir.WaitSocket:
		return "waiting on a socket", "make fewer round trips, overlap them, or profile the peer"
	case rundir.WaitFile:
		return "waiting for a file", "read, write and sync in larger batches, or overlap that with other work"
	case rundir.WaitChild:
		return "waiting for a child", "profile that child"
	case rundir.WaitDevice:
		return "waiting for a device", "give it work in larger batches, or overlap its work with the host's"
	case rundir.WaitPageFault:
		return "waiting for page faults", "give it more memory or touch less; if this was a cold start, try --warmup 1"
	}
	return "blocked", ""
}
