package switches

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stacks"
)

// goroutine is one that was parked during a pause of Go's poller.
type goroutine struct {
	rundir.Goroutine
	pause int
	stack []*stacks.Interned
}

// site is where the goroutines of a process park.
type site struct {
	process *observed.Process
	stack   **stacks.Interned // its first element
}

func (t *thread) siteOf(g goroutine) site { return site{t.Process, &g.stack[0]} }

// backgroundGoroutines finds those that were still parked when their process or the
// recording ended. Nobody waited for them: they are heartbeats, watches and the like.
func (b *builder) backgroundGoroutines() map[site]bool {
	const lastMoment = 1e6 // an answer takes longer than this to end a program
	background := map[site]bool{}
	for _, t := range b.all {
		end := b.End
		if t.Process.Exited {
			end = t.Process.End
		}
		for _, g := range t.parked {
			if g.Due > end || g.Due == 0 && t.Pauses[g.pause].End > end-lastMoment {
				background[t.siteOf(g)] = true
			}
		}
	}
	return background
}

// nameGoroutines gives each ended pause of a poller the stack of the goroutine that it was for, where that is clear.
func (b *builder) nameGoroutines(t *thread, background map[site]bool) {
	named := map[int]bool{}
	for _, all := range lists.GroupBy(t.parked, func(g goroutine) int { return g.pause }) {
		isBackground := func(g goroutine) bool { return background[t.siteOf(g)] }
		awaited := slices.DeleteFunc(slices.Clone(all), isBackground)
		if len(awaited) == 0 && (all[0].Main || !t.Process.Exited) {
			awaited = all
		}
		pause := &t.Pauses[all[0].pause]
		if !pause.Seen || all[0].MainRuns || len(awaited) == 0 || len(awaited) > 1 && !awaited[0].Main {
			continue
		}
		if g := awaited[0]; g.Due == 0 || g.Main || pause.Wait.Kind != rundir.WaitSocket || t.timedOut(g.pause) {
			b.name(pause, g, isBackground(g))
			named[g.pause] = true
			t.prolong(g)
		}
	}
	t.dues = slices.DeleteFunc(t.dues, func(d timer) bool { return named[d.pause] })
	t.parked = nil
}

// prolong names the waits that were too brief to be seen, in which the poller passed the last millisecond of a sleep.
func (t *thread) prolong(g goroutine) {
	named, ended := t.Pauses[g.pause], t.ended()
	for i := g.pause + 1; i < len(ended) && ended[i].Start < g.Due && !ended[i].Seen; i++ {
		if next := &ended[i]; next.Wait != nil && next.Merged == 0 {
			next.Wait, next.Seen, next.TimedOut = named.Wait, true, true
		}
	}
}

func (t *thread) timedOut(pause int) bool {
	at, found := slices.BinarySearchFunc(t.dues, pause, func(d timer, pause int) int { return d.pause - pause })
	return found && t.dues[at].hasEnded(&t.Pauses[pause])
}

// name makes a pause that of a goroutine. The timers of other goroutines then do not end its wait.
func (b *builder) name(pause *observed.Pause, g goroutine, isBackground bool) {
	wait := *pause.Wait
	if g.Due > 0 {
		wait = observed.Wait{Kind: rundir.WaitSleep, Call: wait.Call}
		pause.TimedOut = !pause.Unfinished
	}
	switch {
	case g.Due == 0 || isBackground:
	case g.Main:
		wait.Leader = observed.MainGoroutine
	default:
		wait.Leader = observed.OtherGoroutine
	}
	wait.Stack = g.stack
	key := waitKey{source: pause.Wait, stack: &g.stack[0], leader: wait.Leader}
	if b.waits[key] == nil {
		b.waits[key] = &wait
	}
	pause.Wait = b.waits[key]
}
