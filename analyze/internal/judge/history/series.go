// Package history finds when the figures of many commits changed.
//
// Each point is a single value from a machine that others use too, so nothing here trusts a mean
// or a normal distribution. Points that were measured under other conditions are never one series.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/read/entries"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
)

// series is one metric of one workload under one set of conditions.
type series struct {
	entries.Figure // the latest
	*workload
	// setting is those of its conditions in which the workload's series differ.
	setting string
	points  []point
	steps   []*step
	// ofTree says that it is a peak of memory, and that several processes held that at some commit.
	ofTree bool
}

type point struct {
	*entries.Entry
	value float64
	place int // among the entries of the workload
}

// workload is the entries of one workload and variant, in order.
type workload struct {
	label   string
	entries []*entries.Entry
}

// gather sorts entries into series. It counts each entry once, since a merge may repeat
// a line, and a run may be given both as its folder and as its line.
func gather(all []entries.Entry, ignores func(field string) bool) []*series {
	var distinct []*entries.Entry
	seen := map[string]bool{}
	for i := range all {
		entry := &all[i]
		if entry.Format > 0 {
			identity := fmt.Sprint(entry.Time.UnixNano(), entry.Commit, labelOf(entry), entry.Conditions)
			if seen[identity] {
				continue
			}
			seen[identity] = true
		}
		distinct = append(distinct, entry)
	}
	var found []*series
	for _, own := range lists.GroupBy(distinct, labelOf) {
		w := &workload{labelOf(own[0]), own}
		w.sort()
		found = append(found, w.split(ignores)...)
	}
	return found
}

func labelOf(entry *entries.Entry) string {
	label := resolved.Key{Workload: entry.Workload, Params: entry.Params, Variant: entry.Variant}.Label()
	if command := strings.Join(entry.Command, " "); command != "" && command != label {
		label += ": " + command
	}
	return label
}

// sort goes by the commits' dates where all are known, since old commits may be measured late.
// Commits of one second, as a rebase makes them, follow their parents.
func (w *workload) sort() {
	if slices.ContainsFunc(w.entries, func(e *entries.Entry) bool { return e.Time.IsZero() }) {
		return
	}
	slices.SortStableFunc(w.entries, func(a, b *entries.Entry) int { return a.Time.Compare(b.Time) })
	if slices.ContainsFunc(w.entries, func(e *entries.Entry) bool { return e.Committed.IsZero() }) {
		return
	}
	slices.SortStableFunc(w.entries, func(a, b *entries.Entry) int { return a.Committed.Compare(b.Committed) })
	waiting := map[string][]*entries.Entry{}
	for _, entry := range w.entries {
		waiting[entry.Commit] = append(waiting[entry.Commit], entry)
	}
	var sorted []*entries.Entry
	var take func(commit string)
	take = func(commit string) {
		if own := waiting[commit]; own != nil {
			delete(waiting, commit)
			take(own[0].Parent)
			sorted = append(sorted, own...)
		}
	}
	for _, entry := range w.entries {
		take(entry.Commit)
	}
	w.entries = sorted
}

// split gives a series for each metric under each setting.
func (w *workload) split(ignores func(field string) bool) []*series {
	varying := w.varying(ignores)
	type key struct{ name, unit, setting string }
	var all []*series
	byKey := map[key]*series{}
	for place, entry := range w.entries {
		var conditions []string
		for _, field := range varying {
			conditions = append(conditions, field+" "+cmp.Or(entry.Conditions[field], "(none)"))
		}
		setting := strings.Join(conditions, ", ")
		for _, figure := range entry.Figures {
			k := key{compare.Labelled(figure.Name, figure.Labels), figure.Unit, setting}
			s := byKey[k]
			if s == nil {
				s = &series{workload: w, setting: setting}
				byKey[k] = s
				all = append(all, s)
			}
			s.Figure = figure
			s.followTree()
			s.points = append(s.points, point{entry, figure.Value, place})
		}
	}
	return all
}

// followTree judges memory by the tree's peak from the first point at which a comparison would have.
// The largest process shrinks when work is only split, and grows when it is joined.
func (s *series) followTree() {
	switch s.Name {
	case analyzer.TreePeakMemory:
		s.ofTree = s.ofTree || !s.Minor
		s.Minor = !s.ofTree
	case analyzer.PeakRSS:
		s.ofTree = s.ofTree || s.Minor
		s.Minor = s.ofTree
	}
}

// varying lists the conditions in which some of the entries differ.
func (w *workload) varying(ignores func(field string) bool) []string {
	fields := map[string]bool{}
	first := w.entries[0].Conditions
	for _, entry := range w.entries {
		for _, conditions := range []map[string]string{entry.Conditions, first} {
			for field := range conditions {
				if entry.Conditions[field] != first[field] && !ignores(field) {
					fields[field] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(fields))
}

// step is a lasting change in a series.
type step struct {
	*series
	at            int     // the first point after it
	before, after float64 // the typical values of the segments beside it
	// percent is the change, between low and high. From a value of 0 they are not finite.
	percent, low, high float64
	// inForce says that the series has stayed more than half the step from the level before it.
	inForce bool
}

// endedAfter is how many newer entries of its workload may lack a series before it counts as over.
const endedAfter = 10

// measure finds the series' steps of more than so many percent.
func (s *series) measure(tolerance float64) {
	values := s.values()
	scale := stats.ScaleFor(values)
	for i, value := range values {
		values[i] = scale.Of(value)
	}
	edges := slices.Concat([]int{0}, findSteps(values, math.Log1p(tolerance/100)), []int{len(values)})
	if len(edges) == 2 {
		return
	}
	goesOn := len(s.entries)-1-s.points[len(s.points)-1].place < endedAfter
	lastSegment, lastPoints := values[edges[len(edges)-2]:], values[len(values)-shortestAtEnd:]
	var levels []stats.Typical
	for i := 1; i < len(edges); i++ {
		levels = append(levels, stats.TypicalOf(values[edges[i-1]:edges[i]]))
	}
	for i := 1; i < len(levels); i++ {
		before, after := levels[i-1], levels[i]
		change := after.Minus(before)
		low, high := change.Interval(stats.Alpha)
		remains := func(latest float64) bool { return (latest-before.Value)/change.Value > 0.5 }
		// A fix that is too recent to be a step of its own shows in points that are all back, and far from the others.
		isBack := func(value float64) bool { return !remains(value) && isBeyond(value, lastSegment) }
		justFixed := isBack(lastPoints[len(lastPoints)-1]) && isBack(stats.Median(lastPoints))
		undone := slices.ContainsFunc(levels[i:], func(later stats.Typical) bool { return !remains(later.Value) })
		s.steps = append(s.steps, &step{
			series: s, at: edges[i], before: scale.Value(before.Value), after: scale.Value(after.Value),
			percent: scale.Percent(before.Value, change.Value),
			low:     scale.Percent(before.Value, low), high: scale.Percent(before.Value, high),
			inForce: goesOn && !undone && !justFixed,
		})
	}
}

// isBeyond reports whether a value lies well outside a segment's points, apart from its last ones.
func isBeyond(value float64, segment []float64) bool {
	earlier := segment[:len(segment)-shortestAtEnd+1]
	low, high := slices.Min(earlier), slices.Max(earlier)
	return math.Abs(value-stats.Median(earlier)) > high-low
}

func (s *series) values() []float64 {
	return lists.Map(s.points, func(p point) float64 { return p.value })
}

// verdict is empty for a metric without a direction, and where only a tree's largest process is known to have shrunk.
func (s *step) verdict() string {
	if s.Better == "" || s.ofTree && s.Name == analyzer.PeakRSS && s.after < s.before {
		return ""
	}
	return compare.Verdict(report.Direction(s.Better), s.after > s.before)
}
