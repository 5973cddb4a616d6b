package timing

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

var (
	passTime = analyzer.Metric{
		Name: "pass_time", Unit: report.Nanoseconds, Better: report.Lower, Overhead: true,
		Meaning: "Wall time of an extra pass, with its captures and switches.",
	}
	relativeCost = analyzer.Metric{
		Name: analyzer.PassCost, Unit: report.Percent, Better: report.Lower, Overhead: true,
		Meaning: "How much longer an extra pass took than the clean one.", Formula: "100 * (pass_time / wall_time - 1)",
	}
	toolsTable = analyzer.Table{
		Name: "tools", Title: "Tools of the pass", Whole: true,
		Columns: []report.Column{{Name: "tool"}, {Name: "version"}},
	}
	passDidLess = analyzer.Finding{
		Code: "pass_did_less", Level: report.Warning,
		Next: "undo the work in a recipe's before:, or capture in the clean pass; " +
			"to measure the warm case, add --warmup 1",
	}
)

// passCost sets each extra pass against the clean one.
type passCost struct{}

func (passCost) About() analyzer.About {
	return analyzer.About{
		Name: "pass-cost", Title: "Cost of the pass", Place: report.General,
		Metrics: []analyzer.Metric{passTime, relativeCost},
		Tables:  []analyzer.Table{toolsTable}, Findings: []analyzer.Finding{passDidLess},
	}
}

func (passCost) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	if subject.Service != "" {
		return nil, nil // its time is the command's
	}
	clean := cleanPass(subject)
	var results []analyzer.Result
	for _, pass := range subject.Passes() {
		tools := toolsOf(pass)
		switch {
		case pass[0].Record.Pass != resolved.CleanPass:
			results = append(results, analyzer.Result{Section: costOf(pass, clean, tools)})
		case len(tools.Rows) > 0:
			tools.Title = "Their cost is part of the times above"
			section := report.Section{Kind: "tools", Title: "Tools", Pass: resolved.CleanPass}
			section.Tables = []report.Table{tools}
			results = append(results, analyzer.Result{Section: section})
		}
	}
	return results, nil
}

func costOf(pass, clean []*analyzer.Execution, tools report.Table) report.Section {
	series, samples := pass[0].Series, wallTimes(pass)
	section := report.Section{Pass: pass[0].Record.Pass, Findings: didLess(pass, clean)}
	section.Metrics = []report.Metric{samples.Mean(passTime.Of(0), series)}

	hasTools := len(tools.Rows) > 0
	otherWork := len(clean) > 0 && !extends(series, clean[0].Series, hasTools)
	change := stats.Independent(wallTimes(clean).Values, samples.Values, stats.Alpha)
	cost := relativeCost.Of(change.Percent)
	switch {
	case len(clean) == 0 || !change.Relative:
		section.Unavailable = []report.Unavailable{absent(cost.Name, "the clean pass has no time to set it against")}
	case otherWork && change.Percent < 0, len(section.Findings) > 0:
		section.Unavailable = []report.Unavailable{absent(cost.Name, "the pass does other work than the clean one")}
	case change.Bounded:
		cost.Low, cost.High = &change.Low, &change.High
		section.Metrics = append(section.Metrics, cost)
	default:
		section.Kind, section.Title = "one execution", "Cost of the pass (one execution, so noise included)"
		section.Metrics = append(section.Metrics, cost)
	}
	for i := range section.Metrics {
		section.Metrics[i].Detail = otherWork && !hasTools
	}
	if otherWork {
		tools.Title += " (its command differs too, so the cost is not theirs alone)"
	}
	if hasTools {
		section.Tables = []report.Table{tools}
	}
	return section
}

// didLess warns of a pass that repeats the clean command on far less CPU time,
// as a second make does. What it captured is then not what was timed.
func didLess(pass, clean []*analyzer.Execution) []report.Finding {
	const timesLess, noticeable = 3, 50 * time.Millisecond
	if len(clean) == 0 || !repeats(pass[0].Series, clean[0].Series) {
		return nil
	}
	used, usual := cpuTimes(pass), cpuTimes(clean)
	if len(used) == 0 || len(usual) == 0 {
		return nil
	}
	most, least := slices.Max(used), slices.Min(usual)
	if timesLess*most > least || least-most < noticeable {
		return nil
	}
	message := fmt.Sprintf(
		"The pass %q did far less work than the timed one, so what it shows does not explain the times.",
		pass[0].Record.Pass)
	evidence := fmt.Sprintf("%s of CPU time against %s, as when the first execution has built or cached something",
		units.Duration(most), units.Duration(least))
	return []report.Finding{passDidLess.Of(message, evidence)}
}

func repeats(pass, clean *resolved.Series) bool {
	work := func(s *resolved.Series) []any { return []any{s.Command, s.Dir, s.Input, s.Env, s.Build, s.Stop} }
	return reflect.DeepEqual(work(pass), work(clean))
}

func cpuTimes(executions []*analyzer.Execution) (all []time.Duration) {
	for _, execution := range executions {
		if cpu, known := execution.Record.Times.CPU(); known {
			all = append(all, cpu)
		}
	}
	return all
}

// toolsOf lists the outside programs of a pass. One that was updated midway has two rows.
func toolsOf(pass []*analyzer.Execution) report.Table {
	type release struct{ tool, version string }
	table := toolsTable.Of()
	seen := map[release]bool{}
	for _, execution := range pass {
		for _, tool := range slices.Sorted(maps.Keys(execution.Record.Tools)) {
			used := release{tool, execution.Record.Tools[tool]}
			if !seen[used] {
				seen[used] = true
				table.Rows = append(table.Rows, report.Row{"tool": used.tool, "version": used.version})
			}
		}
	}
	return table
}

// extends reports whether a pass runs the clean command, perhaps with more
// arguments, or for a tool's sake another build of it.
func extends(pass, clean *resolved.Series, anyProgram bool) bool {
	text := func(command resolved.Command) string {
		words := command.Expand(resolved.Given{})
		if anyProgram && len(words) > 0 {
			words = words[1:]
		}
		return strings.Join(append(words, ""), " ") // in a shell string, args lengthen a word
	}
	return strings.HasPrefix(text(pass.Command), text(clean.Command))
}
