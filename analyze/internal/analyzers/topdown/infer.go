package topdown

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/perfstat"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/perfevent"
)

// Distances between two results, in points.
const (
	sameResult   = 0.1 // perf prints one decimal
	otherFormula = 2   // beyond the corrections that older perf leaves out
)

// statTrees gives a tree for each kind of core that has the counts or the printed shares for one.
func statTrees(stat *perfstat.Report, totals []total, models func() []*metrics.Model) []analyzer.Result {
	byPMU := map[string][]total{}
	for _, t := range totals {
		pmu := perfevent.ParseName(t.Event).PMU
		if !strings.HasPrefix(pmu, "cpu_") {
			pmu = ""
		}
		byPMU[pmu] = append(byPMU[pmu], t)
	}
	sharesOf := map[string][]perfstat.Share{}
	for _, share := range stat.Shares {
		sharesOf[share.CPU] = append(sharesOf[share.CPU], share)
	}
	var results []analyzer.Result
	pmus := slices.AppendSeq(slices.Collect(maps.Keys(byPMU)), maps.Keys(sharesOf))
	slices.Sort(pmus)
	if slices.Contains(pmus, "cpu_core") { // before cpu_atom
		slices.Reverse(pmus)
	}
	seconds := elapsed(stat)
	for _, pmu := range slices.Compact(pmus) {
		counts, printed := byPMU[pmu], printedValues(sharesOf[pmu])
		candidates := models()
		for _, model := range candidates {
			delete(model.Constants, metrics.Duration)
			if seconds > 0 {
				model.Constants[metrics.Duration] = seconds
			}
		}
		result := inferredTree(fitsOf(candidates, groupsOf(counts), printed), printed, len(candidates) == 1)
		if len(result.Tables) == 0 && len(result.Unavailable) == 0 {
			result.Unavailable = uncounted(counts)
		}
		if len(result.Tables)+len(result.Unavailable) == 0 {
			continue
		}
		whose := core{cpu: pmu} // a row of --topdown for each core
		if strings.HasPrefix(pmu, "cpu_") {
			whose = core{pmu: pmu}
		}
		whose.userOnly = allInUserMode(counts)
		results = append(results, whose.own(result))
	}
	return results
}

// allInUserMode is true of an ordinary user's counts, as perf adds :u to each of their events.
func allInUserMode(totals []total) bool {
	isOther := func(t total) bool { return perfevent.ParseName(t.Event).Modifiers != "u" }
	return len(totals) > 0 && !slices.ContainsFunc(totals, isOther)
}

// uncounted speaks up when perf tried for top-down and failed.
func uncounted(totals []total) []report.Unavailable {
	prefixes := []string{"topdown", "idq_uops_not_delivered", "de_no_dispatch", "stall_slot", "fetch_bubble"}
	failed := func(t total) bool {
		starts := func(prefix string) bool { return strings.HasPrefix(metrics.Key(t.Event), prefix) }
		return t.State != "" && slices.ContainsFunc(prefixes, starts)
	}
	if !slices.ContainsFunc(totals, failed) {
		return nil
	}
	return []report.Unavailable{{
		Name: treeAnalyzer, State: report.NotCounted, Reason: "perf did not count its events",
		Remedy: "run perf as root, or count with: perfrig run topdown -- COMMAND",
	}}
}

// groupsOf guesses the groups, which perf does not print. The members of one
// have the same running share, and no name comes twice. Where perf counted
// without groups, its lists for each metric are still parted by the names.
func groupsOf(totals []total) []metrics.Counts {
	allUser := allInUserMode(totals)
	var groups []metrics.Counts
	for _, byShare := range []bool{true, false} {
		var names map[string]bool
		var share float64
		for _, t := range totals {
			if t.State != "" {
				continue
			}
			if names == nil || names[t.Event] || byShare && t.Running != share {
				names, share = map[string]bool{}, t.Running
				groups = append(groups, metrics.Counts{})
			}
			name := perfevent.ParseName(t.Event)
			if allUser {
				name.Modifiers = ""
			}
			names[t.Event] = true
			groups[len(groups)-1][metrics.Key(name.String())] = t.Value
		}
	}
	return groups
}

// fit is how well a model explains some counts.
type fit struct {
	model  *metrics.Model
	values []metrics.Value // those that the counts give
	// usable and events say how much it explains. apart is the most by which it
	// differs from what perf printed, and off adds how far level 1 is from 100.
	usable, events int
	apart, off     float64
}

// fitsOf ranks the models that give any metric, as the output does not name the CPU.
func fitsOf(models []*metrics.Model, groups []metrics.Counts, printed []metrics.Value) []fit {
	var fits []fit
	for _, model := range models {
		isMissing := func(v metrics.Value) bool { return v.Missing != "" }
		f := fit{model: model, values: slices.DeleteFunc(model.Evaluate(groups), isMissing)}
		events := map[string]bool{}
		for _, v := range f.values {
			if v.Level == 0 && model.ID != "" {
				continue
			}
			for _, event := range v.Events {
				events[event] = true
			}
			if v.Usable() {
				f.usable++
			}
			if at := indexOf(printed, v.Name); at >= 0 {
				f.apart = max(f.apart, math.Abs(v.Value-printed[at].Value))
			}
		}
		f.events, f.off = len(events), f.apart
		if sum, complete := metrics.LevelOneSum(f.values); complete {
			f.off += math.Abs(sum - 100)
		}
		// These are on every CPU, and so are no sign of one whose formulas need little else.
		delete(events, "cycles")
		delete(events, "instructions")
		if len(events) > 0 || len(models) == 1 && f.events > 0 {
			fits = append(fits, f)
		}
	}
	slices.SortStableFunc(fits, func(a, b fit) int {
		return cmp.Or(cmp.Compare(b.events, a.events), cmp.Compare(b.usable, a.usable), cmp.Compare(a.off, b.off))
	})
	return fits
}

func indexOf(values []metrics.Value, name string) int {
	return slices.IndexFunc(values, func(v metrics.Value) bool { return v.Name == name })
}

func (f fit) agreesWith(other fit) bool {
	return !slices.ContainsFunc(f.values, func(v metrics.Value) bool {
		at := indexOf(other.values, v.Name)
		return v.Level > 0 && at >= 0 && math.Abs(v.Value-other.values[at].Value) > sameResult
	})
}

// inferredTree computes from the counts where one model is clearly theirs, and otherwise takes what perf printed.
func inferredTree(fits []fit, printed []metrics.Value, chosen bool) analyzer.Result {
	if len(fits) == 0 {
		result := printedTree(printed, "perf").result()
		if chosen {
			const reason = "perf counted the events of none of the formulas that were asked for"
			result.Unavailable = append(result.Unavailable, absentTree(reason, ""))
		}
		return result
	}
	best, agreed := fits[0], true
	var names, ids []string
	for _, f := range fits {
		if f.events == best.events && f.usable == best.usable && f.off < best.off+sameResult {
			names = append(names, f.model.Name)
			ids = append(ids, f.model.ID)
			agreed = agreed && f.agreesWith(best)
		}
	}
	switch {
	case chosen || agreed && best.apart <= otherFormula:
		// perf may have worked out more than the built-in formulas do.
		values := best.values
		for _, v := range printedTree(printed, "").values {
			if indexOf(values, v.Name) < 0 {
				values = append(values, v)
			}
		}
		best.model.Flag(values)
		metrics.Judge(values)
		return tree{values: values, origin: "the formulas of " + strings.Join(names, " or ")}.result()
	case len(printed) > 0:
		return printedTree(printed, "perf, as the counts fit no one CPU that perfrig knows").result()
	}
	remedy := fmt.Sprintf("add --%s with one of %s", modelFlag, strings.Join(ids, ", "))
	return withoutTree(absentTree("the counts fit several CPUs, whose formulas differ", remedy))
}
