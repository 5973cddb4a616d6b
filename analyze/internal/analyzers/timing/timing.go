// Package timing reports what every run has: times and resources, the numbers
// that the workload printed, the cost of each pass, and what went wrong.
//
// Times come from the clean pass alone. Outliers are shown and never dropped,
// since a slow execution is time that somebody waited.
package timing

import (
	"context"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer {
	return []analyzer.Analyzer{times{}, printed{}, load{}, passCost{}}
}

// times is the analyzer of the clean pass.
type times struct{}

func (times) About() analyzer.About {
	about := analyzer.About{
		Name: "timing", Title: "Timing", Place: report.General, Tables: []analyzer.Table{spreadTable},
		Findings: []analyzer.Finding{timesIncludeSampling, warmupTrend, slowingTrend, outliersMoved, noisyTimes},
		Metrics:  []analyzer.Metric{wallTime},
	}
	for _, metric := range recordedMetrics {
		about.Metrics = append(about.Metrics, metric.Metric)
	}
	about.Metrics = append(about.Metrics, timeToReady, serviceCPUTime)
	return about
}

func (times) Analyze(
	_ context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	var result analyzer.Result
	result.Pass = resolved.CleanPass
	clean := subject.Clean()
	switch {
	case len(clean) == 0 && subject.Service != "":
		return nil, nil
	case len(clean) == 0:
		result.Lack(wallTime, "no measured execution succeeded", "")
		return []analyzer.Result{result}, nil
	case subject.Service != "":
		measureService(&result, subject)
	default:
		result.Average(wallTime, clean, elapsed)
		describeShape(&result, clean[0].Series.Warmup, options.Charts)
	}
	for _, metric := range recordedMetrics {
		if !result.Average(metric.Metric, clean, metric.read) && !metric.Detail {
			result.Lack(metric.Metric, "it is known only for a process that perfrig starts and waits for", "")
		}
	}
	if isSampled(clean[0].Series) {
		result.Kind, result.Title = "sampled", "Timing, with the cost of sampling"
		result.Say(timesIncludeSampling.Of("The times include the cost of sampling.", ""))
	}
	return []analyzer.Result{result}, nil
}

var timesIncludeSampling = analyzer.Finding{
	Code: "times_include_sampling", Level: report.Note, Prominence: report.InHeading,
	Next: "for times without it, sample in a pass of its own: perfrig profile --pass clean",
}

// isSampled reports whether a series runs its command under the sampler.
func isSampled(series *resolved.Series) bool {
	isSampler := func(c resolved.Capture) bool { return c.Name == "samples" }
	return series != nil && series.Attach == nil && slices.ContainsFunc(series.Captures, isSampler)
}
