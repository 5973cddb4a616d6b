package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// What a difference does to a comparison.
const (
	blocks = "not comparable"
	waived = "waived"
	warns  = "warning"
	shown  = "shown"
)

// difference is a condition with two values, either of which may be absent.
type difference struct {
	field, baseline, candidate string
	of                         string // the workload, unless it is about the whole run
	effect                     string
}

type differences []difference

func (d *differences) check(of, field, baseline, candidate string) {
	if baseline != candidate {
		*d = append(*d, difference{field, cmp.Or(baseline, "(none)"), cmp.Or(candidate, "(none)"), of, ""})
	}
}

// checkAll compares two sets of named values.
func (d *differences) checkAll(of, kind string, baseline, candidate map[string]string) {
	either := maps.Clone(baseline)
	maps.Copy(either, candidate)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		d.check(of, kind+" "+name, baseline[name], candidate[name])
	}
}

func (d differences) with(effect string) differences {
	for i := range d {
		d[i].effect = effect
	}
	return d
}

// differencesOf lists all differences between two measurements, each with its effect.
func (s Settings) differencesOf(m match) differences {
	blocking := blockingDifferences(m.baseline, m.candidate).with(blocks)
	for i, d := range blocking {
		if s.waives(d.field) {
			blocking[i].effect = waived
		}
	}
	return slices.Concat(blocking, suspectDifferences(m.baseline, m.candidate).with(warns),
		expectedDifferences(m.baseline, m.candidate).with(shown))
}

func (s Settings) waives(field string) bool { return s.Force || slices.Contains(s.Ignore, field) }

// blockingDifferences lists the conditions that differ, and must not.
func blockingDifferences(baseline, candidate *Measurement) differences {
	var found differences
	host := ""
	if len(candidate.Run.Hosts) > 1 {
		host = candidate.Host
	}
	from, to := baseline.conditions(), candidate.conditions()
	for _, field := range hostFields {
		found.check(host, field, from[field], to[field])
	}
	for _, field := range workloadFields {
		found.check(candidate.label(), field, from[field], to[field])
	}
	for _, series := range candidate.Series {
		if baseline.series(series.Pass).Pass == series.Pass {
			found.checkCaptures(baseline, candidate, series.Pass)
		}
	}
	return found
}

// checkCaptures keeps the events and groups of a pass apart from the rest, so that each can be waived alone.
func (d *differences) checkCaptures(baseline, candidate *Measurement, pass string) {
	of := candidate.label()
	if pass != resolved.CleanPass {
		of += " / " + pass
	}
	a, b := baseline.series(pass), candidate.series(pass)
	d.check(of, capturesField, captures(a), captures(b))
	eventsA, groupsA, countsA := counterEvents(a)
	eventsB, groupsB, countsB := counterEvents(b)
	if !countsA || !countsB {
		return
	}
	countedA, countedB := baseline.counted(pass), candidate.counted(pass)
	if eventsA == eventsB && countedA != "" && countedB != "" {
		eventsA, eventsB = countedA, countedB // the same request can be granted differently
	}
	d.check(of, eventsField, eventsA, eventsB)
	d.check(of, groupsField, groupsA, groupsB)
}

// suspectDifferences lists what may differ, but could be the cause of a change.
func suspectDifferences(baseline, candidate *Measurement) differences {
	var found differences
	found.check("", "host name", baseline.Host, candidate.Host)
	if len(found) == 0 {
		found.check("", "host name", baseline.fact(rundir.FactHostID), candidate.fact(rundir.FactHostID))
	}
	found.checkAll("", "setting", baseline.hostSettings(), candidate.hostSettings())
	for _, series := range candidate.Series {
		a, b := baseline.metric(series.Pass, analyzer.PassCost), candidate.metric(series.Pass, analyzer.PassCost)
		if a != nil && b != nil && costsDiffer(a, b, candidate.cleanMetric(analyzer.WallTime).Value) {
			pass := candidate.label() + " / " + series.Pass
			found.check(pass, "capture cost", units.Percent(a.Value), units.Percent(b.Value))
		}
	}
	return found
}

// costsDiffer reports whether a pass slows the workload clearly more in one run than in the other.
// A pass mostly runs once, and one hiccup makes up any gap below these thresholds.
func costsDiffer(a, b *report.Metric, cleanTime float64) bool {
	const leastRatio, leastTime = 1.25, 50 * time.Millisecond
	if a.Low != nil && b.Low != nil && *a.Low <= *b.High && *b.Low <= *a.High {
		return false
	}
	lower, higher := 1+min(a.Value, b.Value)/100, 1+max(a.Value, b.Value)/100
	return higher > leastRatio*lower && (higher-lower)*cleanTime > float64(leastTime)
}

// expectedDifferences lists what differs and may: it is usually the change under test.
func expectedDifferences(baseline, candidate *Measurement) differences {
	var found differences
	of := candidate.label()
	a, b := baseline.cleanSeries(), candidate.cleanSeries()
	found.check(of, "workload", baseline.Label(), candidate.Label())
	found.check(of, "command", a.Command.String(), b.Command.String())
	found.check(of, "input", cmp.Or(a.Input, baseline.Run.Stdin), cmp.Or(b.Input, candidate.Run.Stdin))
	found.check(of, "build", buildCommand(a), buildCommand(b))
	found.check(of, "revision", a.Revision, b.Revision)
	found.checkAll(of, "env", baseline.environment(), candidate.environment())
	found.check("", "commit", commit(baseline.Run), commit(candidate.Run))
	// Two dirty trees are shown too, since nothing says that they were equal.
	treeA, treeB := tree(baseline.Run), tree(candidate.Run)
	if treeA != treeB || treeA == "dirty" {
		found = append(found, difference{field: "tree", baseline: treeA, candidate: treeB})
	}
	return found
}

// comparability tells of the differences between two runs. One that several workloads share is said once.
func (s Settings) comparability(all differences, findings []report.Finding) []report.Section {
	if len(all)+len(findings) == 0 {
		return nil
	}
	sortByOrder(all, []string{blocks, waived, warns, shown}, func(d difference) string { return d.effect })
	values := func(d difference) [3]string { return [3]string{d.field, d.baseline, d.candidate} }
	table := differencesTable.Of()
	for _, alike := range lists.GroupBy(all, values) {
		var workloads []string
		for _, d := range alike {
			if d.of != "" {
				workloads = append(workloads, d.of)
			}
		}
		d := alike[0]
		d.of = units.List(slices.Compact(workloads), listed)
		table.Rows = append(table.Rows, analyzer.Sparse(report.Row{
			"field": d.field, "baseline": d.baseline, "candidate": d.candidate, "effect": d.effect, "applies_to": d.of,
		}))
		if d.effect != shown {
			findings = append(findings, s.finding(d))
		}
	}
	return []report.Section{comparabilityAbout.Section(findings, table)}
}

func (s Settings) finding(d difference) report.Finding {
	what := "runs differ in " + d.field
	if d.of != "" {
		what += " for " + d.of
	}
	kind, message := conditionsDiffer, "The "+what+"."
	switch d.effect {
	case blocks:
		kind = NotComparable.Try("measure both alike, or waive the check with --ignore " + d.field)
		message = "Not comparable: the " + what + "."
	case waived:
		flag := "--force"
		if slices.Contains(s.Ignore, d.field) {
			flag = "--ignore " + d.field
		}
		kind = checkWaived
		message = fmt.Sprintf("The %s, which %s waived: it may be the cause of any change.", what, flag)
	}
	return kind.In(differencesTable).Of(message, d.baseline+" in the baseline, "+d.candidate+" in the candidate")
}
