package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/read/entries"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// Settings are the user's choices.
type Settings struct {
	// Tolerance is the largest change, in percent, that is no step.
	Tolerance float64
	// Ignores says which conditions may differ within a series.
	Ignores func(field string) bool
	// Metrics are the names to keep, with * for any text. With none, all are kept.
	Metrics []string
	// Higher names the metrics of which more is better, whatever their file says.
	Higher []string
	// Since is a commit, or the start of one. The steps up to it are accepted.
	Since  string
	Charts bool
}

// Section explains entries.
func Section(all []entries.Entry, settings Settings) (report.Section, error) {
	found, err := choose(gather(all, settings.Ignores), settings)
	if err != nil {
		return report.Section{}, err
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range found {
		workers.Go(func() error {
			s.measure(settings.Tolerance)
			return nil
		})
	}
	_ = workers.Wait()
	if err := accept(found, settings.Since); err != nil {
		return report.Section{}, err
	}
	var steps []*step
	for _, s := range found {
		steps = append(steps, s.steps...)
	}
	slices.SortStableFunc(steps, func(a, b *step) int {
		return cmp.Or(
			lists.TrueFirst(a.fails(), b.fails()), lists.TrueFirst(!a.Minor, !b.Minor), cmp.Compare(b.size(), a.size()))
	})
	slices.SortStableFunc(found, func(a, b *series) int {
		return cmp.Or(lists.TrueFirst(!a.Minor, !b.Minor), lists.TrueFirst(len(a.steps) > 0, len(b.steps) > 0))
	})
	section := About().Section(findings(found, steps))
	// A script finds both tables, also if they are empty.
	section.Tables = []report.Table{
		changePointsTable.Of(lists.Map(steps, (*step).row)...), seriesTable.Of(lists.Map(found, (*series).row)...),
	}
	if settings.Charts {
		section.Charts = plots(found)
	}
	return section, nil
}

// choose applies the settings that name metrics. One that was asked for is never minor.
func choose(all []*series, settings Settings) ([]*series, error) {
	names := lists.Map(all, func(s *series) string { return s.Name })
	for _, pattern := range slices.Concat(settings.Metrics, settings.Higher) {
		if !slices.ContainsFunc(names, func(name string) bool { return analyzer.Matches(pattern, name) }) {
			return nil, fmt.Errorf("the history has no metric %q%s", pattern, suggest.Hint(pattern, names))
		}
	}
	var chosen []*series
	for _, s := range all {
		matches := func(pattern string) bool { return analyzer.Matches(pattern, s.Name) }
		if slices.ContainsFunc(settings.Higher, matches) {
			s.Better = string(report.Higher)
		}
		if slices.ContainsFunc(settings.Metrics, matches) {
			s.Minor = false
		} else if len(settings.Metrics) > 0 {
			continue
		}
		chosen = append(chosen, s)
	}
	return chosen, nil
}

// accept takes the steps up to a commit out of force.
func accept(all []*series, since string) error {
	if since == "" {
		return nil
	}
	places := map[*workload]int{} // that of the entry after the commit
	for _, s := range all {
		for place := 0; places[s.workload] == 0 && place < len(s.entries); place++ {
			if strings.HasPrefix(s.entries[place].Commit, since) {
				places[s.workload] = place + 1
			}
		}
		for _, st := range s.steps {
			st.inForce = st.inForce && s.points[st.at].place >= places[s.workload]
		}
	}
	if len(places) == 0 {
		return fmt.Errorf("--since: the history has no commit %s", since)
	}
	return nil
}

func (s *step) fails() bool { return s.inForce && !s.Minor && s.verdict() == compare.Worse }

func (s *step) size() float64 { return math.Abs(math.Log(math.Abs(s.after / s.before))) }

// bisect is the command that finds the step's commit, or empty where there is nothing between its two points.
func (s *step) bisect() string {
	last, first := s.points[s.at-1], s.points[s.at]
	if last.Commit == "" || first.Commit == "" || last.Commit == first.Commit || last.Commit == first.Parent {
		return ""
	}
	recipe := first.Recipe
	if len(recipe) == 0 {
		recipe = []string{"RECIPE"}
	}
	words := append([]string{"perfrig", "bisect", recipe[0], s.commits()}, recipe[1:]...)
	if first.Format > 0 { // another tool's name for a metric is none of perfrig's
		words = append(words, "--metric", s.Name)
	}
	if len(first.Command) > 0 {
		words = slices.Concat(words, []string{"--"}, first.Command)
	}
	return resolved.Quote(words...)
}

// commits is the range in which the step lies.
func (s *step) commits() string {
	return short(s.points[s.at-1].Commit) + ".." + short(s.points[s.at].Commit)
}

func short(commit string) string {
	if len(commit) < 40 { // a tag, or short already
		return commit
	}
	return commit[:12]
}

func (s *series) name() string {
	name := compare.Labelled(s.Name, s.Labels)
	if s.label != "" {
		name += " in " + s.label
	}
	if s.setting != "" {
		name += " (" + s.setting + ")"
	}
	return name
}

func (s *step) finding() report.Finding {
	last, first := s.points[s.at-1], s.points[s.at]
	where := "at " + short(first.Commit)
	switch {
	case first.Commit == "":
		where = fmt.Sprintf("at point %d", s.at+1)
	case first.Commit == last.Commit:
		where = "between two runs of " + short(first.Commit) + ", so no commit did it"
	case last.Commit != "" && first.Parent != last.Commit:
		where = "in " + s.commits()
	}
	evidence := units.Format(s.before, s.Unit) + " → " + units.Format(s.after, s.Unit)
	if stats.Finite(s.percent) {
		evidence += fmt.Sprintf(", %+.1f%% (%+.1f%% to %+.1f%%)", s.percent, s.low, s.high)
	}
	evidence += ", for the last " + units.Plural(len(s.points)-s.at, "point")
	message := fmt.Sprintf("A regression is in force: %s got worse %s.", s.name(), where)
	return StepInForce.Try(s.bisect()).Of(message, evidence)
}

func findings(all []*series, steps []*step) []report.Finding {
	const most, fewest = 20, 8
	found := lists.Map(lists.Filter(lists.First(steps, most), (*step).fails), (*step).finding)
	longest := 0
	for _, s := range all {
		longest = max(longest, len(s.points))
	}
	switch {
	case len(found) > 0:
	case len(steps) > 0:
		found = append(found, stepInThePast.Sayf("No regression is in force, of %s in %d series.",
			units.Plural(len(steps), "step"), len(all)))
	case longest < fewest:
		found = append(found, TooShort.Sayf("It takes %d points to see a step, and the longest series has %d.",
			fewest, longest))
	default:
		found = append(found, noStep.Sayf("No step in %d series of up to %d points.", len(all), longest))
	}
	if apart, isApart := lists.Find(all, func(s *series) bool { return s.setting != "" }); isApart {
		const message = "Points that were measured under different conditions are kept apart."
		found = append(found, seriesApart.Of(message, apart.name()))
	}
	return found
}

// identity starts a row about the series.
func (s *series) identity() report.Row {
	row := analyzer.Sparse(report.Row{"workload": s.label, "labels": s.Labels, "conditions": s.setting})
	row["metric"], row["unit"] = s.Name, s.Unit
	return row
}

func (s *series) row() report.Row {
	row := s.identity()
	row["trend"], row["latest"] = sparkline(s.values()), s.Value
	row["points"], row["steps"] = len(s.points), len(s.steps)
	return row
}

func (s *step) row() report.Row {
	row := analyzer.Sparse(report.Row{"verdict": s.verdict(), "bisect": s.bisect()})
	maps.Copy(row, s.identity())
	row["commit"], row["previous_commit"] = s.points[s.at].Commit, s.points[s.at-1].Commit
	row["before"], row["after"], row["in_force"] = s.before, s.after, s.inForce
	if stats.Finite(s.percent) {
		row["change_percent"], row["low_percent"], row["high_percent"] = s.percent, s.low, s.high
	}
	return row
}
