package bisect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/suggest"
)

// Log is as much of a bisection's rounds as the search needs. It encodes to JSON.
type Log struct {
	Round int // the last
	// Metrics are those that the search may follow: the newest commit's leading ones, or all of one name.
	Metrics []metric
	Turns   []turn
}

type metric struct {
	Name, Unit string // the name has the labels of its section
	Better     report.Direction
}

// turn is one commit's half of a round.
type turn struct {
	Round, Commit int
	Stage         string
	Values        map[string]float64 `json:",omitempty"`
	// Cause says why it failed, or why it has no values. Unbuilt says that it could not even start.
	Cause   string `json:",omitempty"`
	Unbuilt bool   `json:",omitempty"`
}

// Add takes new executions, and the measurements of the clean ones among them.
func (l *Log) Add(
	goal *resolved.Bisect, executions []*rundir.Execution,
	measurements []*compare.Measurement, settings compare.Settings,
) {
	positions := map[string]int{}
	for i, commit := range goal.Commits {
		positions[commit.Name()] = i
	}
	turns := map[[2]int]*turn{} // by round and commit
	for _, e := range executions {
		l.Round = max(l.Round, e.Round)
		position, inRange := positions[e.Variant]
		key := [2]int{e.Round, position}
		if e.Outcome == rundir.Cancelled || !inRange {
			continue
		}
		if turns[key] == nil {
			turns[key] = &turn{Round: e.Round, Commit: position, Stage: e.Stage, Values: map[string]float64{}}
		}
		if !e.Outcome.Succeeded() {
			turns[key].Cause, turns[key].Unbuilt = e.Cause, e.Outcome == rundir.NotStarted
		}
	}
	for _, m := range measurements {
		position := positions[m.Variant]
		followed, lack := l.follow(goal, position, compare.Figures(m, settings))
		for _, e := range m.Executions {
			t := turns[[2]int{e.Round, position}]
			if t == nil {
				continue
			}
			for name, f := range followed {
				if value, has := valueIn(f, e.Round); has {
					t.Values[name] = value
				}
			}
			t.Cause = cmp.Or(t.Cause, lack)
		}
	}
	inOrder := func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }
	for _, key := range slices.SortedFunc(maps.Keys(turns), inOrder) {
		l.Turns = append(l.Turns, *turns[key])
	}
}

// follow picks a commit's figures that the search may follow, by name. If there is none, it says so in words.
func (l *Log) follow(goal *resolved.Bisect, commit int, figures []compare.Figure) (map[string]compare.Figure, string) {
	followed := map[string]compare.Figure{}
	var names []string
	for _, f := range figures {
		name := compare.Labelled(f.Name, f.Labels)
		names = append(names, name)
		// A benchmark's bytes and allocations have no noise, and would always be clearer than its time.
		leads := f.Leads && f.Unit == figures[0].Unit
		if f.Name != goal.Metric && name != goal.Metric && (goal.Metric != "" || !leads) {
			continue
		}
		followed[name] = f
		isKnown := slices.ContainsFunc(l.Metrics, func(m metric) bool { return m.Name == name })
		if commit == len(goal.Commits)-1 && !isKnown {
			l.Metrics = append(l.Metrics, metric{name, f.Unit, f.Better})
		}
	}
	switch {
	case len(followed) > 0:
		return followed, ""
	case goal.Metric == "":
		return nil, "it has no leading metric; name one with --metric"
	}
	return nil, fmt.Sprintf("it has no metric %q%s", goal.Metric, suggest.Hint(goal.Metric, names))
}

// valueIn gives a figure's value in a round. A figure of a single execution has no samples.
func valueIn(f compare.Figure, round int) (float64, bool) {
	if len(f.Samples) == 0 {
		return f.Value, stats.Finite(f.Value)
	}
	at := slices.Index(f.Rounds, round)
	if at < 0 {
		return 0, false
	}
	return f.Samples[at], stats.Finite(f.Samples[at])
}

// evidence gathers the pairs of one metric, and says why each broken commit is so. A commit is
// broken if it cannot start, or has given no value three times, and in three of four rounds.
func (l *Log) evidence(name string, commits int) *evidence {
	e := &evidence{commits: commits, broken: map[int]string{}, metrics: len(l.Metrics)}
	failures, successes := map[int]int{}, map[int]int{}
	for i, t := range l.Turns {
		value, has := t.Values[name]
		switch {
		case t.Stage == resolved.StageProfile:
		case !has:
			e.broken[t.Commit] = cmp.Or(t.Cause, "it has no "+cmp.Or(name, "metric of the newest commit"))
			failures[t.Commit]++
			if t.Unbuilt {
				failures[t.Commit] += 2
			}
		default:
			successes[t.Commit]++
			if i == 0 || l.Turns[i-1].Round != t.Round {
				continue
			}
			older := l.Turns[i-1]
			if before, has := older.Values[name]; has {
				e.pairs = append(e.pairs, pair{t.Stage, span{older.Commit, t.Commit}, before, value})
			}
		}
	}
	maps.DeleteFunc(e.broken, func(commit int, _ string) bool { return failures[commit] < max(3, 3*successes[commit]) })
	return e
}
