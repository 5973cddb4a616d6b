package wall

import (
	"context"
	"maps"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/recording"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/stacks"
)

const mainGoroutine = "runtime.main"

// crowd is a Go process that main ended while other goroutines were busy. Nobody waited for those. They
// swap threads with the rest all the time, so the path takes its samples from any thread, but not theirs.
type crowd struct {
	*observed.Process
	// last has the goroutine of each thread's last sample, by its first function.
	last map[int]string
}

// crowds gives them by process id.
func (in *input) crowds(ctx context.Context) map[int]*crowd {
	found := map[int]*crowd{}
	for _, p := range in.Processes {
		if !in.wakers.RunsGo(p) {
			continue
		}
		atWork := p.AtWorkInTheEnd()
		if len(atWork) < 2 {
			continue
		}
		found[p.PID] = &crowd{p, map[int]string{}}
		for _, life := range atWork {
			found[p.PID].last[life.TID] = ""
		}
	}
	if len(found) == 0 {
		return nil
	}
	r, err := recording.Open(in.samples.Disk(), in.naming)
	if err != nil {
		return nil
	}
	defer r.Close()
	const lastStretch = 20e6
	r.Wanted = func(s *perfdata.Sample) bool {
		c := found[int(s.Thread.PID)]
		if c == nil {
			return false
		}
		_, atWork := c.last[int(s.Thread.TID)]
		return atWork && int64(s.Time) > c.End-lastStretch
	}
	_ = r.Samples(ctx)(func(s *observed.Sample) { // the next reading meets any error again
		if first := goroutineOf(s.Stack); first != "" {
			found[s.Task.PID].last[s.Task.TID] = first
		}
	})
	maps.DeleteFunc(found, func(_ int, c *crowd) bool { return !c.ranLast(mainGoroutine) })
	return found
}

func (c *crowd) ranLast(goroutine string) bool {
	for _, last := range c.last {
		if last == goroutine {
			return true
		}
	}
	return false
}

// isBystander reports whether a stack is of one of the goroutines that nobody waited for.
func (c *crowd) isBystander(stack []*stacks.Interned) bool {
	first := goroutineOf(stack)
	return first != "" && first != mainGoroutine && c.ranLast(first)
}

// goroutineOf names a goroutine by its first function. It is empty for the runtime's own work.
func goroutineOf(stack []*stacks.Interned) string {
	isCode := func(f *stacks.Interned) bool { return !strings.HasPrefix(f.Function, "runtime.goexit") }
	first, found := lists.Find(stack, isCode)
	if !found || strings.HasPrefix(first.Function, "runtime.") && first.Function != mainGoroutine {
		return ""
	}
	return first.Function
}
