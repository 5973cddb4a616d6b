package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/compare"
	"github.com/perfrig/perfrig/analyze/report"
)

// repetitions are the results that describe the same thing in several executions.
type repetitions []*analyzer.Result

// fold makes one section of each set of repetitions.
func fold(about analyzer.About, results []analyzer.Result, compared bool) []compare.Section {
	var sections []compare.Section
	for _, group := range repeated(about, results) {
		section := compare.Section{Section: group.section()}
		if compared {
			section.Tallies = compare.Tallies(group.tables())
		}
		sections = append(sections, section)
	}
	return sections
}

// tables gives those of each execution that counts.
func (group repetitions) tables() [][]report.Table {
	var tables [][]report.Table
	for _, result := range group {
		if !recorded(result) || counts(result) {
			tables = append(tables, result.Tables)
		}
	}
	return tables
}

func repeated(about analyzer.About, results []analyzer.Result) []repetitions {
	type identity struct{ analyzer, pass, labels string }
	var groups []repetitions
	index := map[identity]int{}
	for i := range results {
		result := &results[i]
		result.Analyzer, result.Title = cmp.Or(result.Analyzer, about.Name), cmp.Or(result.Title, about.Title)
		dropNonFinite(&result.Section)
		if !recorded(result) {
			groups = append(groups, repetitions{result})
			continue
		}
		result.Pass = result.Execution.Record.Pass
		id := identity{analyzer: result.Analyzer, pass: result.Pass}
		if len(result.Labels) > 0 {
			id.labels = fmt.Sprintf("%q", result.Labels)
		}
		if at, known := index[id]; known {
			groups[at] = append(groups[at], result)
		} else {
			index[id], groups = len(groups), append(groups, repetitions{result})
		}
	}
	return groups
}

func recorded(result *analyzer.Result) bool {
	return result.Execution != nil && result.Execution.Record != nil
}

// counts is false for warm-ups and failures, whose results may only explain.
func counts(result *analyzer.Result) bool {
	return result.Execution.Record.Outcome.Succeeded() && !result.Execution.Record.Warmup
}

// dropNonFinite keeps a division by zero out of the means and the JSON.
func dropNonFinite(section *report.Section) {
	section.Metrics = slices.DeleteFunc(section.Metrics, func(m report.Metric) bool {
		if !math.IsNaN(m.Value) && !math.IsInf(m.Value, 0) {
			return false
		}
		section.Unavailable = append(section.Unavailable,
			report.Unavailable{Name: m.Name, State: report.Absent, Reason: "the input gives it no finite value"})
		return true
	})
}

func (group repetitions) section() report.Section {
	if !recorded(group[0]) {
		return group[0].Section
	}
	typical := group.typical()
	section := typical.Section
	section.Metrics = group.means()
	if len(group) > 1 {
		section.Unavailable, section.Findings = group.unavailable(), group.findings(typical)
	}
	if len(section.Tables)+len(section.Charts) > 0 {
		section.Source = cmp.Or(section.Source, typical.Execution.Source)
	}
	if len(group) > 1 {
		section.Tables = slices.Clone(section.Tables)
		for i, table := range section.Tables {
			section.Tables[i].Title = fmt.Sprintf("%s (execution %d, the median one)",
				cmp.Or(table.Title, strings.ReplaceAll(table.Name, "_", " ")), typical.Execution.Record.ID)
		}
	}
	return section
}

// typical is the result of the execution with the median wall time.
func (group repetitions) typical() *analyzer.Result {
	sorted := slices.DeleteFunc(slices.Clone(group), func(r *analyzer.Result) bool { return !counts(r) })
	if len(sorted) == 0 {
		return group[0]
	}
	slices.SortFunc(sorted, func(a, b *analyzer.Result) int {
		first, second := a.Execution.Record, b.Execution.Record
		return cmp.Or(cmp.Compare(first.Times.Wall, second.Times.Wall), cmp.Compare(first.ID, second.ID))
	})
	return sorted[(len(sorted)-1)/2]
}

func (group repetitions) means() []report.Metric {
	var metrics []report.Metric
	samples := map[string]*analyzer.Samples{}
	for _, result := range group {
		if !counts(result) {
			continue
		}
		for _, metric := range result.Metrics {
			if samples[metric.Name] == nil {
				samples[metric.Name], metrics = new(analyzer.Samples), append(metrics, metric)
			}
			samples[metric.Name].Add(result.Execution.Record, metric.Value)
		}
	}
	for i, metric := range metrics {
		metrics[i] = samples[metric.Name].Mean(metric, group[0].Execution.Series)
	}
	return metrics
}

// unavailable lists what any execution lacked, and says so when only some did.
func (group repetitions) unavailable() []report.Unavailable {
	var all []report.Unavailable
	seen := map[string]int{}
	for _, result := range group {
		for _, missing := range result.Unavailable {
			if seen[missing.Name]++; seen[missing.Name] == 1 {
				all = append(all, missing)
			}
		}
	}
	for i, missing := range all {
		if seen[missing.Name] < len(group) {
			all[i].Reason += fmt.Sprintf(" (in %d of %d executions)", seen[missing.Name], len(group))
		}
	}
	return all
}

// findings gives each code once, in the words of the typical execution if it
// has that code and else of the first that does.
func (group repetitions) findings(typical *analyzer.Result) []report.Finding {
	all := slices.Clone(typical.Findings)
	from := map[string]*analyzer.Result{}
	for _, finding := range all {
		from[finding.Code] = typical
	}
	seen, lastSeen := map[string]int{}, map[string]*analyzer.Result{}
	for _, result := range group {
		for _, finding := range result.Findings {
			if lastSeen[finding.Code] != result {
				seen[finding.Code], lastSeen[finding.Code] = seen[finding.Code]+1, result
			}
			if from[finding.Code] == nil {
				from[finding.Code] = result
			}
			if result != typical && from[finding.Code] == result {
				finding.Table = "" // the tables shown are another execution's
				all = append(all, finding)
			}
		}
	}
	for i, finding := range all {
		if seen[finding.Code] < len(group) {
			where := fmt.Sprintf("in %d of %d executions, such as %s", seen[finding.Code], len(group), from[finding.Code].Execution.Source)
			all[i].Evidence = strings.TrimPrefix(finding.Evidence+"; "+where, "; ")
		}
	}
	return all
}
