package counters

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
)

// overTime reads what the counters capture noted at an interval.
type overTime struct{}

var (
	treePeakRSS = analyzer.Metric{
		Name: "tree_peak_rss", Unit: report.Bytes, Better: report.Lower, Steady: true, Peak: true,
		Meaning: "Most resident memory that the tree's processes held at once, which is tree_peak_memory. In a " +
			"run without that, it is the sum seen at the interval, where a shared page counts once for each.",
	}
	peakMemoryUsed = analyzer.Metric{
		Name: "peak_memory_used", Unit: report.Bytes, Better: report.Lower, Peak: true,
		Meaning: "Most memory in use on the whole system, as seen at the interval.", Formula: "MemTotal - MemAvailable",
	}
	peakProcesses = analyzer.Metric{
		Name: "peak_processes", Unit: report.Count, Peak: true,
		Meaning: "Most processes alive at once, as seen at the interval.",
	}
	peakThreads = analyzer.Metric{
		Name: "peak_threads", Unit: report.Count, Peak: true,
		Meaning: "Most threads alive at once, as seen at the interval.",
	}

	memorySummed = analyzer.Note("memory_summed", "")
)

func (overTime) About() analyzer.About {
	return analyzer.About{
		Name: "over-time", Title: "Over time", Place: report.General,
		Reads:    []string{analyzer.Captured(rundir.IntervalsFile)},
		Metrics:  []analyzer.Metric{treePeakRSS, peakMemoryUsed, peakProcesses, peakThreads},
		Findings: []analyzer.Finding{memorySummed},
	}
}

func (overTime) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	var results []analyzer.Result
	var failures error
	for _, execution := range subject.Executions {
		for _, file := range execution.Files {
			course, err := analyzer.Parse(file, readCourse)
			failures = errors.Join(failures, err)
			if len(course.moments) > 0 {
				result := course.result(execution.Record)
				result.Execution = execution
				results = append(results, result)
			}
		}
	}
	return results, failures
}

// notableSharing is how many bytes must be in doubt for a note on shared pages.
const notableSharing = 64 << 20

// maxMoments is how many are kept for a chart, however long the execution was.
const maxMoments = 1024

// course is an execution's moments. Since they hold totals, leaving some out
// loses no event; a level such as memory keeps the peak of those left out.
type course struct {
	moments []rundir.Moment
	stride  int // how many moments make one that is kept
	pending int // how many the last one has taken in so far
}

// readCourse returns the moments before a fault beside the error.
func readCourse(r io.Reader) (course, error) {
	c := course{stride: 1}
	lines := input.Lines(r)
	for number := 1; lines.Scan(); number++ {
		if len(lines.Bytes()) == 0 {
			continue
		}
		var moment rundir.Moment
		if err := json.Unmarshal(lines.Bytes(), &moment); err != nil {
			return c, fmt.Errorf("line %d is damaged, so the charts end before it: %w", number, err)
		}
		c.add(moment)
	}
	return c, lines.Err()
}

func (c *course) add(moment rundir.Moment) {
	if last := len(c.moments) - 1; last >= 0 && c.pending < c.stride {
		c.moments[last] = merge(c.moments[last], moment)
		c.pending++
		return
	}
	if len(c.moments) == maxMoments {
		for i := range maxMoments / 2 {
			c.moments[i] = merge(c.moments[2*i], c.moments[2*i+1])
		}
		c.moments, c.stride = c.moments[:maxMoments/2], 2*c.stride
	}
	c.moments = append(c.moments, moment)
	c.pending = 1
}

func merge(earlier, later rundir.Moment) rundir.Moment {
	later.Tree = peakOf(earlier.Tree, later.Tree)
	return later
}

// peakOf has the later totals, and the higher of each level. Either may be nil.
func peakOf(earlier, later *rundir.Tree) *rundir.Tree {
	if earlier == nil || later == nil {
		return cmp.Or(earlier, later)
	}
	peak := *later
	peak.RSS = max(peak.RSS, earlier.RSS)
	peak.Processes = max(peak.Processes, earlier.Processes)
	peak.Threads = max(peak.Threads, earlier.Threads)
	return &peak
}

func (c course) result(record *rundir.Execution) (result analyzer.Result) {
	var peak *rundir.Tree
	for _, moment := range c.moments {
		peak = peakOf(peak, moment.Tree)
	}
	if peak == nil {
		result.Unavailable = []report.Unavailable{{
			Name: treePeakRSS.Name, State: report.NotCounted, Reason: "the execution ended before the first interval",
			Remedy: "give a shorter interval",
		}}
		return result
	}
	c.draw(&result)
	if wholeSystem := peak.Threads == 0; wholeSystem {
		result.Measure(peakMemoryUsed, float64(peak.RSS))
		result.Measure(peakProcesses, float64(peak.Processes))
		return result
	}
	// The kernel knows the peak of the largest process even if it fell between two moments.
	var largest int64
	if record != nil && record.Resources != nil {
		largest = record.Resources.PeakRSS
	}
	memory := max(peak.RSS, largest)
	if record != nil && record.Memory != nil {
		memory = record.Memory.Peak
	} else if peak.Processes > 1 && memory-largest >= notableSharing {
		result.Say(memorySummed.Of("The memory of several processes is summed, so pages that they share, "+
			"as after a fork, count once for each.", ""))
	}
	result.Measure(treePeakRSS, float64(memory))
	result.Measure(peakProcesses, float64(peak.Processes))
	result.Measure(peakThreads, float64(peak.Threads))
	return result
}
