package topdown

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// recorded reads what the topdown capture stored.
type recorded struct{}

func (recorded) About() analyzer.About {
	return analyzer.About{
		Name: treeAnalyzer, Title: treeTitle, Metrics: treeMetrics(),
		Reads:  []string{analyzer.Captured(metrics.RecordFile)},
		Tables: []analyzer.Table{nodeTable, pipelineTable, vendorTable},
		Findings: []analyzer.Finding{
			invalid, bottleneck, estimated, unmeasurable, split, incomplete, deeper, approximate, oneKindOfCore,
		},
	}
}

// stored is a record that a capture left in an execution.
type stored[Record any] struct {
	value     Record
	execution *analyzer.Execution
}

// readRecords gives those that can be read beside the errors of the others.
func readRecords[Record any](executions []*analyzer.Execution) (records []stored[Record], failures error) {
	for _, execution := range executions {
		for _, file := range execution.Files {
			record := stored[Record]{execution: execution}
			if err := analyzer.ReadJSON(file, &record.value); err != nil {
				failures = errors.Join(failures, err)
			} else {
				records = append(records, record)
			}
		}
	}
	return records, failures
}

// part is one kind of core in one execution, or in several that were spread.
type part struct {
	metrics.Core
	execution     *analyzer.Execution
	spread, drill bool         // as in its record
	counted       map[int]bool // the groups that spread executions have counted so far
}

// series keeps apart the passes and the kinds of core.
func (p part) series() [2]string {
	return [2]string{p.PMU, cmp.Or(p.execution.Record, &rundir.Execution{}).Pass}
}

func (recorded) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	var results []analyzer.Result
	var parts []part
	records, failures := readRecords[metrics.Record](subject.Executions)
	for _, r := range records {
		if len(r.value.Unavailable) > 0 {
			results = append(results, core{}.own(refusal(r, subject.Run)))
		}
		for _, counted := range r.value.Cores {
			parts = append(parts, part{counted, r.execution, r.value.Spread, r.value.Drill, nil})
		}
	}
	for _, series := range lists.GroupBy(parts, part.series) {
		for _, p := range deepest(joined(series)) {
			result := core{pmu: p.PMU, userOnly: p.UserOnly}.own(p.result())
			result.Execution = p.execution
			results = append(results, result)
		}
	}
	return results, failures
}

// refusal says why a capture counted nothing. Where top-down was all that was
// asked for, that is the answer.
func refusal(record stored[metrics.Record], run *rundir.Run) analyzer.Result {
	result := withoutTree(analyzer.Unavailable(record.value.Unavailable...)...)
	result.Execution = record.execution
	asksForMore := func(s resolved.Series) bool { return len(s.Captures) != 1 || s.Captures[0].Name != treeAnalyzer }
	if len(record.value.Cores) == 0 && run != nil && !slices.ContainsFunc(run.Recipe.Series, asksForMore) {
		cause := result.Unavailable[0]
		result.Say(unmeasurable.Try(cause.Remedy).Of("Top-down cannot be measured here.", cause.Reason))
	}
	return result
}

// joined makes one part of each full turn of spread executions. Executions after the last full turn are left over.
func joined(parts []part) []part {
	if !parts[0].spread {
		return parts
	}
	var turns []part
	for _, p := range parts {
		if len(turns) == 0 || turns[len(turns)-1].complete() {
			p.counted = map[int]bool{p.Part: true}
			turns = append(turns, p)
		} else if turn := &turns[len(turns)-1]; !turn.counted[p.Part] {
			turn.counted[p.Part] = true
			turn.Groups = append(turn.Groups, p.Groups...)
			turn.Unavailable = append(turn.Unavailable, p.Unavailable...)
		}
	}
	if last := len(turns) - 1; last > 0 && !turns[last].complete() {
		return turns[:last]
	}
	return turns
}

func (p part) complete() bool { return !p.spread || len(p.counted) >= p.Planned }

// deepest keeps, of a drill-down, the executions that counted the same nodes as the last.
func deepest(parts []part) []part {
	last := parts[len(parts)-1].Deeper
	return slices.DeleteFunc(parts, func(p part) bool { return p.drill && !slices.Equal(p.Deeper, last) })
}

func (p part) result() analyzer.Result {
	counts := p.Scaled()
	if p.Model == nil || len(counts) == 0 {
		return withoutTree(p.nothingCounted())
	}
	t := tree{values: p.Model.Evaluate(counts), origin: "the formulas of " + p.Model.Name}
	if p.PMU != "" && len(p.Groups) > 1 && !p.spread {
		// How long the workload ran on this kind of core is not known, so only ratios are.
		t.values = slices.DeleteFunc(t.values, func(v metrics.Value) bool { return v.Name == metrics.SlotsMetric })
	}
	result := t.result()
	result.Unavailable = append(analyzer.Unavailable(p.Unavailable...), gaps(t.values, report.NotCounted, "")...)
	p.addCaveats(&result, t.values)
	return result
}

func (p part) nothingCounted() report.Unavailable {
	missing := report.Unavailable{
		State: report.NotCounted, Reason: "its events never got the PMU's counters",
		Remedy: "run for longer, or free a counter with: sudo sysctl kernel.nmi_watchdog=0",
	}
	if len(p.Groups) == 0 && len(p.Unavailable) > 0 {
		missing = analyzer.Unavailable(p.Unavailable...)[0]
	} else if p.PMU != "" {
		missing.Reason = "the workload did not run on this kind of core, or no counter was free there"
		missing.Remedy = ""
	}
	missing.Name = treeAnalyzer
	return missing
}

func (p part) addCaveats(result *analyzer.Result, values []metrics.Value) {
	least, most := 100.0, 0.0
	for _, group := range p.Groups {
		if group.Enabled > 0 {
			share := stats.Share(group.Running, group.Enabled)
			least, most = min(least, share), max(most, share)
		}
	}
	if p.PMU == "" {
		const next = "for exact counts give the capture spread: true, and as many runs as it asks for"
		result.Say(multiplexed(least, next)...)
	} else if most <= wholeTime {
		const message = "These figures cover only the %.0f%% of the CPU time that was counted on %s."
		result.Say(oneKindOfCore.Sayf(message, most, p.PMU))
	}
	var mixed []string
	for _, v := range values {
		if v.Split && v.Usable() {
			mixed = append(mixed, v.Name)
		}
	}
	if len(mixed) > 0 && (least <= wholeTime || p.spread) {
		const message = "These need more events than fit the PMU, and so mix counts of different times: %s."
		result.Say(split.Sayf(message, units.List(mixed, 4)))
	}
	if !p.complete() {
		const message = "Only %d of the %d groups of events were counted, one in each execution."
		next := fmt.Sprintf("run it with --runs %d, or a multiple of that", p.Planned)
		result.Say(incomplete.Try(next).Sayf(message, len(p.counted), p.Planned))
	}
	goesOn := func(v metrics.Value) bool { return v.Bottleneck && slices.Contains(p.Deeper, v.Name) }
	if slices.ContainsFunc(values, goesOn) {
		result.Say(deeper.Of("The drill-down goes one level in each execution, and has not reached the bottom.", ""))
	}
	if p.Model.Caveat != "" {
		result.Say(approximate.Of(p.Model.Caveat, ""))
	}
}
