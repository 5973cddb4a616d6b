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
	"github.com/perfrig/perfrig/analyze/internal/column"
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
	toolsTable  = analyzer.Listing("tools", "Tools of the pass", column.Text("tool"), column.Text("version")).Uncut()
	passDidLess = analyzer.Warning("pass_did_less",
		"undo the work in a recipe's before:, or capture in the clean pass; to measure the warm case, add --warmup 1")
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
	clean := subject.Clean()
	var results []analyzer.Result
	for _, pass := range subject.Passes() {
		tools := toolsOf(pass)
		switch {
		case !pass[0].IsClean():
			results = append(results, costOf(pass, clean, tools))
		case len(tools.Rows) > 0:
			tools.Title = "Their cost is part of the times above"
			section := report.Section{Kind: "tools", Title: "Tools", Pass: resolved.CleanPass}
			section.Tables = []report.Table{tools}
			results = append(results, analyzer.Result{Section: section})
		}
	}
	return results, nil
}

func costOf(pass, clean []*analyzer.Execution, tools report.Table) analyzer.Result {
	var result analyzer.Result
	result.Pass, result.Findings = pass[0].Record.Pass, didLess(pass, clean)
	result.Average(passTime, pass, elapsed)

	hasTools := len(tools.Rows) > 0
	otherWork := len(clean) > 0 && !extends(pass[0].Series, clean[0].Series, hasTools)
	change := stats.Independent(analyzer.Sample(clean, elapsed).Values, result.Metrics[0].Samples, stats.Alpha)
	switch {
	case len(clean) == 0 || !change.Relative:
		result.Lack(relativeCost, "the clean pass has no time to set it against", "")
	case otherWork && change.Percent < 0, len(result.Findings) > 0:
		result.Lack(relativeCost, "the pass does other work than the clean one", "")
	case change.Bounded:
		result.Measure(relativeCost, change.Percent)
		result.Metrics[1].Low, result.Metrics[1].High = &change.Low, &change.High
	default:
		result.Kind, result.Title = "one execution", "Cost of the pass (one execution, so noise included)"
		result.Measure(relativeCost, change.Percent)
	}
	for i := range result.Metrics {
		result.Metrics[i].Detail = otherWork && !hasTools
	}
	if otherWork {
		tools.Title += " (its command differs too, so the cost is not theirs alone)"
	}
	result.Show(tools)
	return result
}

// didLess warns of a pass that repeats the clean command on far less CPU time,
// as a second make does. What it captured is then not what was timed.
func didLess(pass, clean []*analyzer.Execution) []report.Finding {
	const timesLess, noticeable = 3, float64(50 * time.Millisecond)
	if len(clean) == 0 || !repeats(pass[0].Series, clean[0].Series) {
		return nil
	}
	used, usual := analyzer.Sample(pass, cpuTime).Values, analyzer.Sample(clean, cpuTime).Values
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
