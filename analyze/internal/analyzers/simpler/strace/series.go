package strace

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// The figures of a round.
const (
	hostTime = iota
	deviceTime
	effectiveTime
	orchTime
	schedTime
	figureCount
)

var figureNames = [figureCount]string{"host", "device", "effective", "orch", "sched"}

// absent stands for a span that a round does not have.
const absent = -1

// round is an invocation with its figures, in nanoseconds.
type round struct {
	*invocation
	times [figureCount]int64
}

// series is the rounds of one callable, in one case and on one rank.
type series struct {
	*process
	first  *invocation // it may have failed
	rounds []round     // without those that failed
	failed int
	rank   int
	labels map[string]string

	// These are set by summarize.
	warmup    int
	summaries [figureCount]summary
	tops      []*node
}

func (s *series) counted() []round { return s.rounds[s.warmup:] }

// findSeries lists them by run and case in the order of the log, then by rank and callable.
// A callable is known by its position: its hid changes with its code, and
// changed code is what people compare.
func (l *Log) findSeries() {
	type key struct {
		*process
		caseName, hid string
	}
	callables := lists.GroupBy(l.rounds(), func(in *invocation) key { return key{in.process, in.caseName, in.hid} })
	l.series = nil
	for _, run := range l.splitRuns(lists.Map(callables, l.seriesOf)) {
		for _, ofCase := range lists.GroupBy(run, func(s *series) string { return s.first.caseName }) {
			ranks := lists.GroupBy(ofCase, func(s *series) *process { return s.process })
			// Ranks are in order of chip where the log names it, and else of pid.
			slices.SortStableFunc(ranks, func(a, b []*series) int {
				return cmp.Or(cmp.Compare(l.devices[a[0].pid], l.devices[b[0].pid]), cmp.Compare(a[0].pid, b[0].pid))
			})
			for rank, own := range ranks {
				l.addRank(rank, own)
			}
		}
	}
}

func (l *Log) addRank(rank int, callables []*series) {
	slices.SortFunc(callables, func(a, b *series) int { return cmp.Compare(a.first.inv, b.first.inv) })
	for callable, s := range callables {
		s.rank = rank
		s.labels = map[string]string{"rank": strconv.Itoa(rank), "callable": strconv.Itoa(callable)}
		if s.first.caseName != "" {
			s.labels["case"] = s.first.caseName
		}
		if l.runs > 1 {
			s.labels["run"] = strconv.Itoa(s.run)
		}
		l.series = append(l.series, s)
	}
}

func (l *Log) seriesOf(invocations []*invocation) *series {
	slices.SortFunc(invocations, func(a, b *invocation) int { return cmp.Compare(a.inv, b.inv) })
	s := &series{process: invocations[0].process, first: invocations[0], rounds: make([]round, 0, len(invocations))}
	for _, in := range invocations {
		if in.failed {
			s.failed++
		} else {
			s.rounds = append(s.rounds, l.roundOf(in))
		}
	}
	// A round that lost orch or sched has no Effective. Where no round has
	// both, nothing was lost and the one that exists is the window.
	hasBoth := func(r round) bool { return r.times[orchTime] != absent && r.times[schedTime] != absent }
	if slices.ContainsFunc(s.rounds, hasBoth) {
		for i, r := range s.rounds {
			if !hasBoth(r) {
				s.rounds[i].times[effectiveTime] = absent
			}
		}
	}
	return s
}

func (l *Log) roundOf(in *invocation) round {
	r := round{in, [figureCount]int64{absent, absent, absent, absent, absent}}
	window := spans.Span{Start: math.MaxInt64}
	for _, span := range in.spans {
		role := l.names[span.Name].role
		switch role {
		case root:
			r.times[hostTime] = span.Duration()
		case deviceWall:
			r.times[deviceTime] = span.Duration()
		case orch:
			r.times[orchTime] = span.Duration()
		case sched:
			r.times[schedTime] = span.Duration()
		}
		if role.isConcurrent() {
			window.Start, window.End = min(window.Start, span.Start), max(window.End, span.End)
			r.times[effectiveTime] = window.Duration()
		}
	}
	return r
}
