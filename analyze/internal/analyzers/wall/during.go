package wall

import (
	"context"
	"slices"
	"sort"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
)

// selected is a stretch to explain, and the thread at its end. That is nil where there is no path.
type selected struct {
	observed.Window
	last *observed.Life
}

// between gives those of some stretches, which are in order and apart, that have time between start and end.
func between(stretches []selected, start, end int64) []selected {
	stretches = stretches[sort.Search(len(stretches), func(i int) bool { return stretches[i].End > start }):]
	return stretches[:sort.Search(len(stretches), func(i int) bool { return stretches[i].Start >= end })]
}

// selectFrom gives the stretches of a selection, or the whole schedule for nil. The path
// through a span ends in that span's thread. Any other stretch has its part of the whole path.
func (in *input) selectFrom(selection *observed.Selection) []selected {
	if selection == nil {
		return []selected{{in.Window, in.Last()}}
	}
	if !in.aligned && !selection.ByTime {
		return nil
	}
	byTID := map[int][]*observed.Life{}
	for _, life := range in.Lives {
		byTID[life.TID] = append(byTID[life.TID], life)
	}
	var stretches []selected
	for _, part := range selection.Within(in.Window, in.Start) {
		stretch := selected{Window: part.Window}
		// A trace may number its threads in its own way, and the main thread is then the best guess.
		for _, life := range slices.Concat(byTID[part.PID], byTID[part.TID]) {
			if life.Start < part.End && part.End <= life.End && !in.SystemWide {
				stretch.last = life
			}
		}
		stretches = append(stretches, stretch)
	}
	hasNoThread := func(s selected) bool { return s.last == nil }
	if last := in.Last(); last != nil && slices.ContainsFunc(stretches, hasNoThread) {
		in.wakers.Path(last, in.Window, func(step observed.Step) {
			touched := between(stretches, step.Start, step.End)
			for i, stretch := range touched {
				if stretch.last == nil && stretch.End <= step.End {
					touched[i].last = step.Life
				}
			}
		})
	}
	return stretches
}

// answer tells what leads the critical path during the spans that another analyzer has asked about.
func (in *input) answer(ctx context.Context, question *analyzer.Question) error {
	stretches := in.selectFrom(question.During)
	if !in.isWhole() || len(stretches) == 0 || stretches[0].last == nil {
		return nil
	}
	critical, err := in.walk(ctx, stretches, nil)
	if err != nil {
		return err
	}
	leaders, next := critical.leaders(critical.holdups())
	question.Answer, question.Next = "During "+question.During.Name+", "+leaders+".", next
	return nil
}
