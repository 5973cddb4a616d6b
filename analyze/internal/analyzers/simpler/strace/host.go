package strace

import (
	"maps"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
)

// maxQuestions is small because each reads the samples again.
const maxQuestions = 8

// Questions asks what the host did in the phases that make the reported rounds host-bound.
// The questions are about this log's rounds, which ran beside a profiler. Results must have been called on both.
func (l *Log) Questions(reported *Log, clock *observed.Clock) []*analyzer.Question {
	var questions []*analyzer.Question
	for _, own := range l.series {
		same, found := lists.Find(reported.series, func(s *series) bool { return maps.Equal(s.labels, own.labels) })
		if found && same.isHostBound() && len(questions) < maxQuestions {
			phase, _, _ := same.largestHostPhase()
			during := l.selectIn([]*series{own}, phase, clock)
			questions = append(questions, &analyzer.Question{During: during, Code: hostBound.Code, Labels: own.labels})
		}
	}
	return questions
}

// Select gives a host phase of the rounds, or the whole rounds for an empty name. It leaves
// out each first round: the figures are medians, and its set-up could outweigh all the others.
func (l *Log) Select(phase string, clock *observed.Clock) *observed.Selection {
	return l.selectIn(l.series, phase, clock)
}

func (l *Log) selectIn(all []*series, phase string, clock *observed.Clock) *observed.Selection {
	var parts []observed.Part
	name := phase
	for _, s := range all {
		rounds := s.counted()
		if s.warmup == 0 && len(rounds) > 1 {
			rounds = rounds[1:]
		}
		for _, r := range rounds {
			for _, span := range r.spans {
				if known := l.names[span.Name]; known.text == phase || phase == "" && known.role == root {
					name = known.text
					window := observed.Window{Start: span.Start - clock.Monotonic, End: span.End - clock.Monotonic}
					parts = append(parts, observed.Part{Window: window, PID: int(s.pid), TID: int(r.tid)})
				}
			}
		}
	}
	return observed.SelectParts(name, parts)
}
