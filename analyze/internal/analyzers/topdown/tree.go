package topdown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/units"
)

// tree is values on their way to a result.
type tree struct {
	values []metrics.Value
	origin string // the formulas or the tool that gave them
}

// core says whose slots a tree shares out.
type core struct {
	pmu, cpu string // a kind of core, or else one core; neither for all
	userOnly bool
}

// own marks a result as a tree of the core.
func (c core) own(result analyzer.Result) analyzer.Result {
	result.Analyzer, result.Title, result.Facts.Asked = treeAnalyzer, treeTitle, true
	result.Label("pmu", c.pmu)
	result.Label("cpu", c.cpu)
	if c.userOnly {
		result.Label("mode", "user")
	}
	if pipeline := result.Facts.Pipeline; pipeline != nil {
		pipeline.Core, pipeline.UserOnly = c.pmu+c.cpu, c.userOnly
	}
	return result
}

// withoutTree is a result that only says why there is none.
func withoutTree(causes ...report.Unavailable) (result analyzer.Result) {
	result.Unavailable = causes
	return result
}

// absentTree is the cause for counts that give no tree.
func absentTree(reason, remedy string) report.Unavailable {
	return analyzer.Metric{Name: treeAnalyzer}.Absent(reason, remedy)
}

// pipeline gives the values that advice may be drawn from, or nil.
func (t tree) pipeline() *facts.Pipeline {
	pipeline := &facts.Pipeline{Metrics: map[string]facts.PipelineMetric{}, Table: nodeTable.Name}
	for _, v := range t.values {
		if !v.Usable() || !facts.Known(v.Value).Known {
			continue
		}
		pipeline.Metrics[v.Name] = facts.PipelineMetric{
			Value: v.Value, Flagged: v.Flagged && v.Level > 0 && v.Value <= 100,
		}
		if v.Name == metrics.SlotsMetric {
			pipeline.Slots = facts.Known(v.Value)
		}
	}
	if len(pipeline.Metrics) == 0 {
		return nil
	}
	return pipeline
}

func (t tree) result() (result analyzer.Result) {
	ordered := t.ordered()
	for _, v := range lists.Filter(ordered, metrics.Value.Usable) {
		detail := v.Level > 1 || v.Level == 0 && v.Name != metrics.SlotsMetric
		result.Measure(analyzer.Metric{Name: v.Name, Unit: v.Unit, Better: better(v.Metric), Detail: detail}, v.Value)
	}
	for _, v := range ordered {
		if slots, known := t.slots(v); known && v.Level <= 2 {
			metric := nodeSlots
			metric.Name = v.Name + "_slots"
			result.Measure(metric, slots)
		}
	}
	result.Show(t.nodes(ordered), t.stages(), t.others())
	result.Findings, result.Charts, result.Facts.Pipeline = t.findings(), t.charts(), t.pipeline()
	return result
}

// charts has a bar of all slots, parted by the nodes of level 1, if they are whole.
func (t tree) charts() []report.Chart {
	bars := chart.Bars{
		Caption: chart.Caption{Title: "Where the slots went"}, Unit: report.Percent,
		Rows: []chart.Group{{Name: "level 1"}},
	}
	for _, v := range t.values {
		switch {
		case v.Level != 1:
		case !v.Usable():
			return nil
		default:
			bars.Parts = append(bars.Parts, v.Name)
			bars.Rows[0].Values = append(bars.Rows[0].Values, v.Value)
		}
	}
	if len(bars.Parts) < 2 {
		return nil
	}
	return []report.Chart{bars}
}

// ordered puts each node before its children, and the rest last.
func (t tree) ordered() []metrics.Value {
	var ordered []metrics.Value
	taken := map[string]bool{}
	var visit func(v metrics.Value)
	visit = func(v metrics.Value) {
		if taken[v.Name] {
			return
		}
		taken[v.Name] = true
		ordered = append(ordered, v)
		for _, child := range t.values {
			if child.Parent == v.Name {
				visit(child)
			}
		}
	}
	byLevel := func(a, b metrics.Value) int { return cmp.Or(a.Level, 100) - cmp.Or(b.Level, 100) }
	for _, v := range slices.SortedStableFunc(slices.Values(t.values), byLevel) {
		visit(v)
	}
	return ordered
}

func (t tree) slots(v metrics.Value) (float64, bool) {
	all, found := lists.Find(t.values, func(v metrics.Value) bool { return v.Name == metrics.SlotsMetric })
	return all.Value * v.Value / 100, found && all.Usable() && v.Level != 0 && v.OfSlots && v.Usable()
}

func status(v metrics.Value) string {
	switch {
	case v.Invalid != "":
		return "invalid"
	case v.Bottleneck:
		return "bottleneck"
	case v.Flagged:
		return "high"
	}
	return ""
}

// nodes leaves the children of a deep node out unless it is flagged. They are metrics all the same.
func (t tree) nodes(ordered []metrics.Value) report.Table {
	var rows []report.Row
	shown := map[string]bool{}
	for _, v := range ordered {
		if v.Level == 0 || v.Missing != "" || v.Level > 2 && !shown[v.Parent] && !v.Flagged {
			continue
		}
		shown[v.Name] = v.Flagged
		indent := strings.Repeat("· ", min(max(v.Level, 1), 10)-1)
		row := report.Row{"node": indent + v.Name, "share": v.Value, "status": status(v)}
		if slots, known := t.slots(v); known {
			row["slots"] = slots
		}
		rows = append(rows, row)
	}
	table := nodeTable.Of(rows...)
	table.Title = "Pipeline slots, by " + t.origin
	return table
}

func inPipeline(v metrics.Value) bool {
	return slices.Contains(v.Groups, metrics.PipelineGroup) && strings.HasPrefix(v.Name, metrics.PipelinePrefix)
}

func (t tree) stages() report.Table {
	table := pipelineTable.Of()
	var row report.Row
	var lastStage string
	for _, v := range t.values {
		if !inPipeline(v) || !v.Usable() {
			continue
		}
		cut := strings.LastIndexByte(v.Name, '_')
		stage, operations := strings.TrimPrefix(v.Name[:cut], metrics.PipelinePrefix), column.Share(v.Name[cut+1:])
		if row == nil || stage != lastStage {
			row, lastStage = report.Row{"stage": stage}, stage
			table.Rows = append(table.Rows, row)
		}
		row[operations.Name] = v.Value
		if !slices.Contains(table.Columns, operations) {
			table.Columns = append(table.Columns, operations)
		}
	}
	return table
}

// others has the metrics outside the tree, the flagged ones first.
func (t tree) others() report.Table {
	others := lists.Filter(t.values, func(v metrics.Value) bool {
		return v.Level == 0 && v.Missing == "" && v.Name != metrics.SlotsMetric && !inPipeline(v)
	})
	slices.SortStableFunc(others, func(a, b metrics.Value) int { return lists.TrueFirst(a.Flagged, b.Flagged) })
	return analyzer.Fill(vendorTable.Of(), others, 0, func(v metrics.Value) report.Row {
		return report.Row{"metric": v.Name, "value": v.Value, "unit": v.Unit, "status": status(v)}
	})
}

func (t tree) findings() []report.Finding {
	var findings []report.Finding
	var faults, steps []string
	for _, v := range t.values {
		if v.Invalid != "" && !slices.Contains(faults, v.Invalid) {
			faults = append(faults, v.Invalid)
		}
	}
	if len(faults) > 0 {
		const message = "Some top-down values are invalid, so they give no metric and no advice."
		findings = append(findings, invalid.Of(message, units.List(faults, 4)))
	}
	for _, node := range metrics.Path(t.values) {
		steps = append(steps, node.Name+" "+units.Percent(node.Value))
	}
	if v, found := lists.Find(t.values, func(v metrics.Value) bool { return v.Bottleneck }); found {
		finding := bottleneck.Of("Top-down points at "+v.Name+".", strings.Join(steps, " > "))
		if v.Locate != "" {
			finding.Next = "to find the code, sample " + strings.ReplaceAll(v.Locate, ";", " or ")
		} else {
			finding.Prominence = report.InHeading // the advice has said it
		}
		findings = append(findings, finding)
	}
	return findings
}

// gaps lists the values that are missing. Past a few, they share one entry.
func gaps(values []metrics.Value, state report.State, remedy string) []report.Unavailable {
	const most = 6
	var all []report.Unavailable
	var rest []string
	for _, v := range values {
		switch {
		case v.Missing == "":
		case len(all) == most:
			rest = append(rest, v.Name)
		case v.Uncounted:
			all = append(all, report.Unavailable{Name: v.Name, State: state, Reason: v.Missing, Remedy: remedy})
		default:
			all = append(all, report.Unavailable{Name: v.Name, State: report.Absent, Reason: v.Missing})
		}
	}
	if len(rest) > 0 {
		all = append(all, report.Unavailable{
			Name: "further metrics", State: state,
			Reason: fmt.Sprintf("%d more have no value: %s", len(rest), units.List(rest, 4)),
		})
	}
	return all
}

// wholeTime is the running share, in percent, above which a group counts as never paused.
const wholeTime = 99.9

// multiplexed warns of estimates. share is that of the group that ran least, in percent.
func multiplexed(share float64, next string) []report.Finding {
	if share > wholeTime {
		return nil
	}
	const message = "The events took turns on the PMU, so the figures are estimates, " +
		"and poor ones for a short or changing workload."
	return []report.Finding{estimated.Try(next).Of(message, "the least running share is "+units.Percent(share))}
}
