package wall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// What keeps a page small enough to read and to share.
const threadsOnPage = 32

// timeline gives the critical path, the processes and the threads' states, with times from the schedule's start.
func (in *input) timeline() observed.Source {
	whole := in.options.Export != ""
	source := observed.Source{Name: "Processes and threads", Base: in.Base, Origin: in.Start}
	source.Counters = in.concurrency(selected{Window: in.Window}).counters(in.Start)
	places, details := placer{}, map[*observed.Wait]string{}
	add := func(task observed.Task, spans observed.Spans) {
		source.Tracks = append(source.Tracks, observed.Track{Task: task, Spans: spans})
	}

	weights := map[*observed.Life]int64{}
	if last := in.Last(); last != nil && len(in.Lives) > 1 {
		var path []observed.Span
		var current actor
		in.wakers.Path(last, in.Window, func(step observed.Step) {
			weights[step.Life] += step.Duration()
			who := actor{step.Life, step.Life.Process.ProgramAt(step.End - 1)}
			// A handover in less time than can be drawn gets no span of its own, as there may be millions.
			const finest = 100_000
			if who == current || path != nil && path[len(path)-1].Duration() < in.Duration()/finest {
				path[len(path)-1].Start = step.Start - in.Start
				return
			}
			current = who
			path = append(path, in.span(who.thread(), step.Window, who.program.Brief()))
		})
		add(observed.Task{Kind: observed.Lane, Name: "critical path"}, observed.Listed(path))
	}
	var processes []observed.Span
	for _, p := range in.Processes {
		program, life := p.LastProgram(), in.Intersect(observed.Window{Start: p.Start, End: p.End})
		if life.Duration() > 0 {
			detail := fmt.Sprintf("pid %d: %s", p.PID, commandOf(program))
			processes = append(processes, in.span(program.Name, life, detail))
		}
	}
	add(observed.Task{Kind: observed.Lane, Name: "processes"}, observed.Listed(processes))

	lives := in.Lives
	if !whole && len(lives) > threadsOnPage {
		lives = in.weightiest(weights)
		source.Note = fmt.Sprintf("Of %s, those that ran or held it up the most are drawn; "+
			"perfrig export --to perfetto has all.", units.Plural(len(in.Lives), "thread"))
	}
	for _, life := range lives {
		task := life.Task()
		task.Process, task.Name = fmt.Sprint(task.Process, " ", task.PID), fmt.Sprint(task.Name, " ", task.TID)
		add(task, func(_ observed.Window, visit func(observed.Span)) {
			life.Stretches(in.Window, func(s observed.Stretch) {
				span := in.span(string(s.State), s.Window, "")
				if wait := s.Wait(); s.State == observed.Blocked {
					if details[wait] == "" {
						details[wait] = strings.TrimSpace(cmp.Or(wait.Kind, notSeen)+" "+wait.Object) +
							places.placeOf(wait.Stack).String()
					}
					span.Detail = details[wait]
				}
				visit(span)
			})
		})
	}
	if whole {
		return source
	}
	return source.Longest(in.options.Spans() / 2)
}

func (in *input) span(name string, window observed.Window, detail string) observed.Span {
	return observed.Span{Name: name, Start: window.Start - in.Start, End: window.End - in.Start, Detail: detail}
}

// weightiest picks the threads for the page, by their time on the path and on a CPU.
func (in *input) weightiest(weights map[*observed.Life]int64) []*observed.Life {
	for _, life := range in.Lives {
		weights[life] += life.TimeIn(observed.Running, in.Window)
	}
	lives := slices.Clone(in.Lives)
	slices.SortStableFunc(lives, func(a, b *observed.Life) int { return cmp.Compare(weights[b], weights[a]) })
	return lists.Filter(in.Lives, func(l *observed.Life) bool { return slices.Contains(lives[:threadsOnPage], l) })
}
