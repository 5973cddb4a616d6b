package examine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// folding makes one section of the results that describe the same thing in
// several executions.
type folding struct {
	about  analyzer.About
	groups []*repetitions
	index  map[[3]string]*repetitions
	// narrowed says that some result describes only a part of its execution.
	narrowed bool
}

// repetitions are such results. Their metrics and missing figures are taken out of them as
// they come, since those are most of their memory.
type repetitions struct {
	results []repetition
	metrics []report.Metric
	samples map[string]*analyzer.Samples
	missing []report.Unavailable
	missed  map[string]int // in how many executions
	facts   facts.Mean
}

// repetition is what is left of one result. In a long run that is mostly the same
// for every execution, and is then kept once.
type repetition struct {
	execution *analyzer.Execution // may be nil
	*analyzer.Result
}

func newFolding(about analyzer.About) *folding {
	return &folding{about: about, index: map[[3]string]*repetitions{}}
}

func (f *folding) add(result analyzer.Result) {
	if len(result.Covers) > 0 && len(result.Metrics)+len(result.Tables)+len(result.Findings)+len(result.Charts) == 0 {
		return
	}
	f.about.Stamp(&result.Section)
	dropNonFinite(&result.Section)
	if result.Narrowed {
		f.narrowed = true
		result.Kind += " narrowed"
		result.Title += ", during " + result.Execution.During.Name
		result.Facts = facts.Facts{} // the diagnoser would take its shares for shares of the whole
	}
	if !isRecorded(result.Execution) {
		f.groups = append(f.groups, &repetitions{results: []repetition{{result.Execution, new(result)}}})
		return
	}
	result.Pass = result.Execution.Record.Pass
	id := [3]string{result.Analyzer, result.Pass}
	if len(result.Labels) > 0 {
		id[2] = fmt.Sprintf("%q", result.Labels)
	}
	if f.index[id] == nil {
		f.index[id] = &repetitions{samples: map[string]*analyzer.Samples{}, missed: map[string]int{}}
		f.groups = append(f.groups, f.index[id])
	}
	f.index[id].add(result)
}

func (group *repetitions) add(result analyzer.Result) {
	execution := result.Execution
	if !isCounted(execution) {
		result.Metrics, result.Facts = nil, facts.Facts{Asked: result.Facts.Asked}
	}
	for _, metric := range result.Metrics {
		if group.samples[metric.Name] == nil {
			group.samples[metric.Name] = new(analyzer.Samples)
			group.metrics = append(group.metrics, metric)
		}
		group.samples[metric.Name].Add(execution.Record, metric.Value)
	}
	for _, missing := range result.Unavailable {
		if group.missed[missing.Name] == 0 {
			group.missing = append(group.missing, missing)
		}
		group.missed[missing.Name]++
	}
	group.facts.Add(result.Facts)
	result.Execution, result.Metrics, result.Unavailable, result.Facts.Usage = nil, nil, nil, nil
	kept, last := new(result), len(group.results)-1
	if last >= 0 && isSmall(kept) && reflect.DeepEqual(kept, group.results[last].Result) {
		kept = group.results[last].Result
	}
	group.results = append(group.results, repetition{execution, kept})
}

// isSmall is true of a result that is quickly compared with another.
func isSmall(result *analyzer.Result) bool {
	return len(result.Tables)+len(result.Charts)+len(result.Observed)+len(result.Covers) == 0
}

func (f *folding) sections(compared bool) []compare.Section {
	var sections []compare.Section
	for _, group := range f.groups {
		typical := group.typical()
		section := compare.Section{
			Section: group.section(typical), Facts: group.facts.Of(typical.Facts),
			Method: typical.Method, Stem: typical.Stem, SelfTimed: typical.SelfTimed,
			Observed: typical.Observed, Clock: typical.execution.Clock(),
		}
		if compared {
			tables, charts := group.counted()
			section.Tallies, section.Flames = compare.Tallies(tables), compare.MeanFlames(charts)
		}
		sections = append(sections, section)
	}
	return sections
}

// counted gives the tables and charts of each execution that counts.
func (group *repetitions) counted() (tables [][]report.Table, charts [][]report.Chart) {
	for _, result := range group.results {
		if isCounted(result.execution) {
			tables = append(tables, result.Tables)
			charts = append(charts, result.Charts)
		}
	}
	return tables, charts
}

func isRecorded(execution *analyzer.Execution) bool {
	return execution != nil && execution.Record != nil
}

// isCounted is false for warm-ups and failures, whose results may only explain.
func isCounted(execution *analyzer.Execution) bool {
	return !isRecorded(execution) || execution.Record.Outcome.Succeeded() && !execution.Record.Warmup
}

// dropNonFinite keeps a division by zero out of the means and the JSON.
func dropNonFinite(section *report.Section) {
	section.Metrics = slices.DeleteFunc(section.Metrics, func(m report.Metric) bool {
		if stats.Finite(m.Value) {
			return false
		}
		section.Unavailable = append(section.Unavailable,
			report.Unavailable{Name: m.Name, State: report.Absent, Reason: "the input gives it no finite value"})
		return true
	})
}

func (group *repetitions) section(typical repetition) report.Section {
	if !isRecorded(typical.execution) {
		return typical.Section
	}
	section := typical.Section
	section.Findings = group.findings(typical)
	for _, metric := range group.metrics {
		section.Metrics = append(section.Metrics, group.samples[metric.Name].Mean(metric, typical.execution.Series))
	}
	for _, missing := range group.missing {
		if missed := group.missed[missing.Name]; missed < len(group.results) {
			missing.Reason += fmt.Sprintf(" (in %d of %d executions)", missed, len(group.results))
		}
		section.Unavailable = append(section.Unavailable, missing)
	}
	if len(section.Tables)+len(section.Charts) > 0 {
		section.Source = cmp.Or(section.Source, typical.execution.Source)
	}
	if len(group.results) > 1 {
		section.Tables = slices.Clone(section.Tables)
		for i, table := range section.Tables {
			section.Tables[i].Title = cmp.Or(table.Title, strings.ReplaceAll(table.Name, "_", " ")) + " (median execution)"
		}
	}
	return section
}

// typical is the result of the execution with the median wall time.
func (group *repetitions) typical() repetition {
	sorted := lists.Filter(group.results, func(r repetition) bool { return isCounted(r.execution) })
	if len(sorted) == 0 {
		return group.results[0]
	}
	slices.SortFunc(sorted, func(a, b repetition) int {
		first, second := a.execution.Record, b.execution.Record
		return cmp.Or(cmp.Compare(first.Times.Wall, second.Times.Wall), cmp.Compare(first.ID, second.ID))
	})
	return sorted[(len(sorted)-1)/2]
}

// findings gives each code once, in the words of the typical execution if it
// has that code and else of the first that does.
func (group *repetitions) findings(typical repetition) []report.Finding {
	all := slices.Clone(typical.Findings)
	from := map[string]repetition{}
	for _, finding := range all {
		from[finding.Code] = typical
	}
	seen, lastSeen := map[string]int{}, map[string]repetition{}
	for _, result := range group.results {
		for _, finding := range result.Findings {
			if lastSeen[finding.Code] != result {
				seen[finding.Code]++
				lastSeen[finding.Code] = result
			}
			if from[finding.Code].Result == nil {
				from[finding.Code] = result
			}
			if result != typical && from[finding.Code] == result {
				finding.Table, finding.Chart = "", "" // those shown are another execution's
				all = append(all, finding)
			}
		}
	}
	for i, finding := range all {
		if seen[finding.Code] < len(group.results) {
			where := fmt.Sprintf("in %d of %d executions, such as %s", seen[finding.Code], len(group.results),
				from[finding.Code].execution.Source)
			all[i].Evidence = strings.TrimPrefix(finding.Evidence+"; "+where, "; ")
		}
	}
	return all
}
