package wall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/stats"
)

const (
	// longWait is the length from which a wait should have been seen, in nanoseconds.
	longWait = 5e6
	// notSeen stands for the kind of a wait in which the thread was not read.
	notSeen = "not seen"
	heldBy  = "held by thread "
)

// describe gives the kind and the object of a wait. One that a child has ended is a wait for that child.
func describe(wakers *observed.Wakers, life *observed.Life, pause int) (kind, object string) {
	if child := wakers.Child(life, pause); child != nil {
		return rundir.WaitChild, child.LastProgram().Name
	}
	wait := life.Pauses[pause].Wait
	if wait.Kind == rundir.WaitGIL && wait.Owner != nil {
		return wait.Kind, fmt.Sprint(heldBy, wait.Owner.TID)
	}
	return cmp.Or(wait.Kind, notSeen), wait.Object
}

// allWaits is the time of all threads, on the path or not.
type allWaits struct {
	states     map[observed.State]int64
	long, seen int64
	groups     []*waitGroup
	byKey      map[groupKey]*waitGroup
}

type groupKey struct {
	program, kind, call string
	stack               **stacks.Interned // its first element, as the reader keeps each stack once
}

// waitGroup is the waits of one program with one stack.
type waitGroup struct {
	groupKey
	frames         []*stacks.Interned
	objects        tally
	time           int64
	count, threads int
	last           *observed.Life
}

func tallyWaits(schedule *observed.Schedule, wakers *observed.Wakers, stretches []selected) *allWaits {
	all := &allWaits{states: map[observed.State]int64{}, byKey: map[groupKey]*waitGroup{}}
	for _, life := range schedule.Lives {
		for _, stretch := range between(stretches, life.Start, life.End) {
			life.Stretches(stretch.Window, func(s observed.Stretch) { all.add(wakers, s) })
		}
	}
	slices.SortStableFunc(all.groups, func(a, b *waitGroup) int { return cmp.Compare(b.time, a.time) })
	return all
}

func (all *allWaits) add(wakers *observed.Wakers, s observed.Stretch) {
	all.states[s.State] += s.Duration()
	if s.State != observed.Blocked {
		return
	}
	pause := &s.Life.Pauses[s.Pause]
	if pause.Woken-pause.Start >= longWait && !s.Merged() {
		all.long += s.Duration()
		if pause.Seen {
			all.seen += s.Duration()
		}
	}
	kind, object := describe(wakers, s.Life, s.Pause)
	key := groupKey{program: s.Life.Process.ProgramAt(s.Start).Name, kind: kind, call: pause.Wait.Call}
	if len(pause.Wait.Stack) > 0 {
		key.stack = &pause.Wait.Stack[0]
	}
	group := all.byKey[key]
	if group == nil {
		group = &waitGroup{groupKey: key, frames: pause.Wait.Stack, objects: tally{}}
		all.byKey[key] = group
		all.groups = append(all.groups, group)
	}
	group.time += s.Duration()
	group.count += int(max(pause.Merged, 1))
	if object != "" {
		group.objects[object] += s.Duration()
	}
	if group.last != s.Life {
		group.last = s.Life
		group.threads++
	}
}

func (all *allWaits) measure(result *analyzer.Result) {
	result.Measure(allRunning, float64(all.states[observed.Running]))
	result.Measure(allRunnable, float64(all.states[observed.Runnable]))
	result.Measure(allBlocked, float64(all.states[observed.Blocked]))
	if all.long > 0 {
		result.Measure(seenShare, stats.Share(all.seen, all.long))
	}
}

func (all *allWaits) table() report.Table {
	places := placer{}
	return waitTable.Of(lists.Map(all.groups, func(g *waitGroup) report.Row {
		at := places.placeOf(g.frames)
		return report.Row{
			"program": g.program, "kind": g.kind, "function": at.function, "line": at.line,
			"object": g.objects.chiefs(), "time": g.time, "count": g.count, "threads": g.threads,
			"call": g.call, "stack": strings.Join(lists.Map(g.frames, (*stacks.Interned).Name), ";"),
		}
	})...)
}

func (all *allWaits) flameGraph() chart.Flame {
	flame := flameOf("blocked time", lists.Map(all.groups, func(g *waitGroup) branch {
		return branch{program: g.program, stack: g.frames, leaf: "[" + g.kind + "]", time: g.time}
	}))
	flame.Caption = chart.Caption{Title: "Waits of all threads", Note: "Idle threads count too."}
	return flame
}
