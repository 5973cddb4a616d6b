package timing

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
)

var timesIncludeSampling = analyzer.Finding{
	Code: "times_include_sampling", Level: report.Note, Prominence: report.InHeading,
	Next: "for times without it, sample in a pass of its own: perfrig profile --pass clean",
}

// isSampled reports whether a series runs its command under the sampler.
func isSampled(series *resolved.Series) bool {
	isSampler := func(c resolved.Capture) bool { return c.Name == "samples" }
	return series != nil && series.Attach == nil && slices.ContainsFunc(series.Captures, isSampler)
}

// noteSampling tells of a clean pass that was sampled too.
func noteSampling(section *report.Section, series *resolved.Series) {
	if !isSampled(series) {
		return
	}
	section.Kind, section.Title = "sampled", "Timing, with the cost of sampling"
	section.Findings = append(section.Findings, timesIncludeSampling.Of("The times include the cost of sampling.", ""))
}
