package analyze

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

// fold makes one section of the results that describe repetitions of the same thing.
func fold(about analyzer.About, results []analyzer.Result) []report.Section {
	var groups [][]analyzer.Result
	index := map[string]int{}
	for i, result := range results {
		result.Analyzer, result.Title = cmp.Or(result.Analyzer, about.Name), cmp.Or(result.Title, about.Title)
		id := fmt.Sprint(i)
		if result.Execution != nil && result.Execution.Record != nil {
			result.Pass = result.Execution.Record.Pass
			id = fmt.Sprintf("%q %q %q", result.Analyzer, result.Pass, result.Labels)
		}
		at, known := index[id]
		if !known {
			at, index[id] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], result)
	}
	sections := make([]report.Section, len(groups))
	for i, group := range groups {
		sections[i] = group[0].Section
		if group[0].Execution != nil && group[0].Execution.Record != nil {
			sections[i] = typical(group).Section
			sections[i].Metrics = meanMetrics(group)
		}
	}
	return sections
}

// typical is the result of the execution with the median wall time.
func typical(group []analyzer.Result) analyzer.Result {
	sorted := slices.DeleteFunc(slices.Clone(group), func(r analyzer.Result) bool { return r.Execution.Record.Times == nil })
	if len(sorted) == 0 {
		return group[0]
	}
	slices.SortStableFunc(sorted, func(a, b analyzer.Result) int {
		return cmp.Compare(a.Execution.Record.Times.Wall, b.Execution.Record.Times.Wall)
	})
	return sorted[(len(sorted)-1)/2]
}

func meanMetrics(group []analyzer.Result) []report.Metric {
	var metrics []report.Metric
	index := map[string]int{}
	for _, result := range group {
		for _, metric := range result.Metrics {
			at, known := index[metric.Name]
			if !known {
				at, index[metric.Name] = len(metrics), len(metrics)
				metrics = append(metrics, metric)
			}
			metrics[at].Samples = append(metrics[at].Samples, metric.Value)
			metrics[at].Rounds = append(metrics[at].Rounds, result.Execution.Record.Round)
		}
	}
	for i := range metrics {
		mean, low, high, ok := stats.MeanInterval(metrics[i].Samples)
		metrics[i].Statistic, metrics[i].Value = "mean", mean
		if ok {
			metrics[i].Low, metrics[i].High = &low, &high
		}
	}
	return metrics
}
