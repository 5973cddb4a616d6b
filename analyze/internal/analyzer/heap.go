package analyzer

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// HeapCoverage is the finding of Coverage.
func HeapCoverage() Finding { return Note("heap_coverage", "") }

// Coverage says what share of the peak memory a heap profile of so many bytes explains. The peak is the clean pass's
// if that ran the same command, since the profiler takes memory too. A file from outside a run has no peak.
func (s *Subject) Coverage(execution *Execution, heap int64) []report.Finding {
	peak := execution.peakMemory()
	for _, clean := range s.Clean() {
		if peak > 0 && !execution.IsClean() && clean.Series.Command.String() == execution.Series.Command.String() {
			peak = clean.peakMemory()
			break
		}
	}
	if peak == 0 {
		return nil
	}
	share := stats.Share(heap, peak)
	finding := HeapCoverage().Of(
		fmt.Sprintf("The heap profile covers %s of the peak memory.", units.Percent(min(share, 100))),
		units.Bytes(heap)+" of "+units.Bytes(peak))
	switch {
	case share > 100:
		finding.Evidence += "; what is allocated and never written takes no memory"
	case share < 50 && peak-heap > 16<<20: // any program has a few MiB of code and libraries
		finding.Level = report.Warning
		finding.Next = "the rest is mapped memory, another allocator's or other processes'; " +
			"perfrig profile --event page-faults shows who touches it"
	}
	return []report.Finding{finding}
}

func (e *Execution) peakMemory() int64 {
	switch {
	case e.Record == nil:
		return 0
	case e.Record.Memory != nil:
		return e.Record.Memory.Peak
	case e.Record.Resources != nil:
		return e.Record.Resources.PeakRSS
	}
	return 0
}
