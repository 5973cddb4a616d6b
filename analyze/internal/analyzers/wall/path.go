package wall

import (
	"context"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stacks"
)

// criticalPath is the steps of the path, summed up.
type criticalPath struct {
	elapsed int64
	// parts add up to elapsed. Some have no time.
	parts      []*part
	byActivity map[activity]*part
	// hasSamples says that a recording of samples was read.
	hasSamples bool
	// uncrossed is the time in merged waits, which stand where their wakers would have.
	uncrossed int64
	// runs has the times at which the path ran code, by thread id and in order.
	runs    map[int][]run
	holders map[actor]*gilHolders
	// course notes when each part took its time, from origin on. Its nodes are indexes of parts. It may be nil.
	course *chart.Course
	origin int64
}

// actor is a thread while its process runs one program.
type actor struct {
	life    *observed.Life
	program *observed.Program
}

// activity is what an actor does in some steps of the path.
type activity struct {
	actor
	state                 observed.State
	wait                  *observed.Wait // only if it is blocked
	kind, object          string
	exiting, wakerUnknown bool
}

// part is the time of one activity in one stack. That of running code has no stack at
// first: the switches measure its time, and then the samples divide that among further parts.
type part struct {
	activity
	stack []*stacks.Interned
	time  int64
	index int
	// weight is the sum of what was noted: the lengths of its steps, or the weights of its samples.
	weight int64
	// sampled are the parts of its samples. partial says that those leave out the kernel, or bystanders.
	sampled []*part
	partial bool
}

// gilHolders are the threads that had Python's GIL while one actor waited for it.
type gilHolders struct {
	threads tally
	work    part // only for its samples
}

// run is a time in which the samples of a thread belong to a part.
type run struct {
	observed.Window
	part *part
}

// walk finds the path through some stretches, and what its running threads did.
func (in *input) walk(ctx context.Context, stretches []selected, course *chart.Course) (*criticalPath, error) {
	c := &criticalPath{
		byActivity: map[activity]*part{}, runs: map[int][]run{}, holders: map[actor]*gilHolders{},
		course: course, origin: in.Start,
	}
	for _, stretch := range slices.Backward(stretches) {
		c.elapsed += stretch.Duration()
		in.wakers.Path(stretch.last, stretch.Window, func(step observed.Step) { c.add(in.wakers, step) })
	}
	for _, runs := range c.runs {
		slices.Reverse(runs)
	}
	for _, source := range append([]*input{in}, in.services...) {
		if err := source.addSamples(ctx, c); err != nil {
			return nil, source.samples.Fault(err)
		}
	}
	for _, p := range c.parts {
		p.divide()
	}
	if cpu, known := in.unrecordedCPU(); known {
		c.boundExits(cpu)
	}
	return c, nil
}

// boundExits leaves the exits no more running time than they can have had. A thread's records end
// before the kernel has freed its memory, so none tells whether it waited for a CPU meanwhile.
func (c *criticalPath) boundExits(cpu int64) {
	exits := lists.Filter(c.parts, func(p *part) bool { return p.exiting })
	var total int64
	for _, p := range exits {
		total += p.time
	}
	if total <= cpu {
		return
	}
	for _, p := range exits {
		waiting := c.partOf(activity{actor: p.actor, state: observed.Runnable, exiting: true})
		waiting.time = int64(float64(p.time) * float64(total-cpu) / float64(total))
		p.time -= waiting.time
	}
}

// add takes the steps last first. It splits one that runs through an exec.
func (c *criticalPath) add(wakers *observed.Wakers, step observed.Step) {
	process := step.Life.Process
	who := actor{step.Life, process.ProgramAt(step.End - 1)}
	isCode := step.State == observed.Running && !step.Exiting
	if exec := who.program.Start; isCode && who.program != process.Programs[0] && exec > step.Start {
		before, after := step, step
		before.End, after.Start = exec, exec
		c.add(wakers, after)
		c.add(wakers, before)
		return
	}
	what := activity{actor: who, state: step.State, exiting: step.Exiting, wakerUnknown: step.WakerUnknown}
	if step.State == observed.Blocked {
		what.wait = step.Wait()
		what.kind, what.object = describe(wakers, step.Life, step.Pause)
	}
	p := c.partOf(what)
	switch {
	case isCode:
		c.addRun(step.Life, step.Window, p)
	case step.Merged(): // samples of the running time beside it lie here
		c.addRun(step.Life, step.Window, c.partOf(activity{actor: who, state: observed.Running}))
		if step.WakerUnknown {
			c.uncrossed += step.Duration()
		}
	}
	// The path does not cross to the holder of the GIL: that the threads take turns is itself what slows them.
	if what.kind == rundir.WaitGIL && what.wait.Owner != nil {
		holder := c.holders[who]
		if holder == nil {
			holder = &gilHolders{threads: tally{}}
			c.holders[who] = holder
		}
		holder.threads[strconv.Itoa(what.wait.Owner.TID)] += step.Duration()
		c.addRun(what.wait.Owner, step.Window, &holder.work)
	}
	p.time += step.Duration()
	c.note(p, step.Window, step.Duration())
}

func (c *criticalPath) partOf(what activity) *part {
	p := c.byActivity[what]
	if p == nil {
		p = c.newPart(what, nil)
		if what.wait != nil {
			p.stack = what.wait.Stack
		}
		c.byActivity[what] = p
	}
	return p
}

func (c *criticalPath) newPart(what activity, stack []*stacks.Interned) *part {
	p := &part{activity: what, stack: stack, index: len(c.parts)}
	c.parts = append(c.parts, p)
	return p
}

func (c *criticalPath) note(p *part, window observed.Window, weight int64) {
	p.weight += weight
	c.course.Add(chart.Piece{
		Start: window.Start - c.origin, End: window.End - c.origin, Node: stacks.Node(p.index), Weight: weight,
	})
}

// addRun joins runs with less between them than between two samples, as there may be millions.
func (c *criticalPath) addRun(life *observed.Life, window observed.Window, p *part) {
	const gap = 20e3
	runs := c.runs[life.TID]
	if last := len(runs) - 1; last >= 0 && runs[last].part == p && runs[last].Start-window.End < gap {
		runs[last].Start = window.Start
		return
	}
	c.runs[life.TID] = append(runs, run{window, p})
}

// facts gives the times by state. Busy is the running time of all threads.
func (c *criticalPath) facts(busy int64) *facts.Wall {
	known := &facts.Wall{Elapsed: float64(c.elapsed), Busy: float64(busy)}
	for _, p := range c.parts {
		time := float64(p.time)
		switch p.state {
		case observed.Running:
			known.Running += time
		case observed.Runnable:
			known.Runnable += time
		case observed.Blocked:
			known.Blocked += time
		}
		if p.wakerUnknown {
			known.Unexplained += time
		}
		if p.kind == rundir.WaitPageFault {
			known.Paging += time
		}
	}
	return known
}
