package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// What can be said of a workload's order.
const (
	orderUnsupported = "unsupported"
	orderTooFew      = "too few repetitions"
	orderNoneSeen    = "none seen"
	orderSensitive   = "order-sensitive"
)

// minOrderRuns is the fewest executions in each order from which order is judged.
const minOrderRuns = 5

// OrderEffects says for each workload whether its wall time depends on the
// order of executions. Either run may be the one with the fixed order.
func OrderEffects(first, second []*Measurement, settings Settings) []report.Section {
	matches, _ := matchRuns(first, second)
	partner := map[*Measurement]*Measurement{}
	for _, m := range matches {
		partner[m.baseline], partner[m.candidate] = m.candidate, m.baseline
	}
	var findings []report.Finding
	table := orderTable.Of()
	unmatched := lists.Filter(first, func(m *Measurement) bool { return partner[m] == nil })
	for _, variants := range byWorkload(slices.Concat(second, unmatched)) {
		result, reason := orderEffect(variants, partner, settings)
		row := variants[0].row()
		row["result"], row["reason"] = result, reason
		table.Rows = append(table.Rows, row)
		if result == orderSensitive {
			findings = append(findings, orderMatters.Of(variants[0].WorkloadID()+" is order-sensitive.", reason))
		}
	}
	return []report.Section{orderAbout.Section(findings, table)}
}

func orderEffect(
	variants []*Measurement, partner map[*Measurement]*Measurement, settings Settings,
) (result, reason string) {
	for _, m := range variants {
		if why := whyUnsupported(partner[m], m, settings); why != "" {
			return orderUnsupported, why
		}
	}
	var largest *change
	for _, m := range variants {
		c := cleanChange(m, partner[m], analyzer.WallTime) // from the interleaved order to the fixed one
		if m.order() == resolved.Fixed {
			c.from, c.to = c.to, c.from
		}
		c.measure(stats.Alpha / float64(len(variants)))
		if c.Runs < minOrderRuns {
			return orderTooFew, fmt.Sprintf("it takes %d executions in each order, and %s has %d",
				minOrderRuns, m.label(), c.Runs)
		}
		// The two runs were made at different times, so a small change may be drift.
		if c.Differs() && math.Abs(c.Percent) >= driftFloor {
			return orderSensitive, fmt.Sprintf("%s takes %s in fixed order and %s interleaved: %s",
				m.label(), units.Duration(c.Candidate), units.Duration(c.Baseline), c.interval())
		}
		if largest == nil || c.size() > largest.size() {
			largest = c
		}
	}
	return orderNoneSeen, fmt.Sprintf("fixed order changes wall_time by %s; it takes a clear %g%% to count",
		largest.interval(), driftFloor)
}

func whyUnsupported(a, b *Measurement, settings Settings) string {
	switch {
	case a == nil:
		return "only one run has " + b.label()
	case a.order() == b.order():
		return "both runs have the order " + a.order()
	case commit(a.Run) == "" || commit(b.Run) == "":
		return "a run was made outside a git checkout, so nothing shows that the code was the same"
	case commit(a.Run) != commit(b.Run):
		return fmt.Sprintf("the commits differ: %.12s and %.12s", commit(a.Run), commit(b.Run))
	case tree(a.Run) != "clean" || tree(b.Run) != "clean":
		return fmt.Sprintf("both trees must be clean, and they were %s and %s", tree(a.Run), tree(b.Run))
	}
	for _, d := range slices.Concat(blockingDifferences(a, b), expectedDifferences(a, b)) {
		if d.field != orderField && !settings.waives(d.field) {
			return fmt.Sprintf("%s differs: %s and %s", d.field, d.baseline, d.candidate)
		}
	}
	switch {
	case work(a.cleanSeries()) != work(b.cleanSeries()) && !settings.Force:
		return "the recipes differ in their hooks, services, input or terminal"
	case !a.measured() || !b.measured():
		return "no execution of " + b.label() + " succeeded in one of the runs"
	}
	return ""
}

// work is the parts of a series that shape an execution, and that no other check covers.
func work(series *resolved.Series) string {
	encoded, _ := json.Marshal([]any{
		series.Build, series.Before, series.After, series.Input, series.PTY, series.Services,
	})
	return string(encoded)
}
