package profile

import (
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/symbols"
	"github.com/perfrig/perfrig/internal/wordmap"
)

// tally adds up the samples of one event.
type tally struct {
	format  format
	options analyzer.Options
	graph   *callGraph
	sites   sites // empty unless callers have lines
	// tree has all the stacks. It takes most of the time and memory, so it is nil unless charts are wanted.
	tree *stacks.Profile
	// course has the time of each sample, as timed places it. It is nil unless the page has a timeline of them.
	course *chart.Course
	timed  *timing

	samples        int64
	weight, kernel int64
	// frames counts those of all samples that stand for an address.
	frames, unnamedFrames int64

	interpreted interpretedTally

	seen   []seenFrame // by the ID that the stream gives them
	tasks  map[*observed.Task]*task
	bodies []*body // in order of first sight
	bodyAt map[bodyKey]*body
}

// seenFrame is what a frame of the stream has become.
type seenFrame struct {
	function  *function
	body      *body // of the last sample that ended in it
	inTree    stacks.FrameID
	lacksName bool
}

// task remembers its last stack. The next one mostly starts the same way, and
// that part need not be looked up again.
type task struct {
	weight int64
	steps  []step
	calls  []*call // one for each step
	sites  []*site // the same, if lines are summed up
}

type step struct {
	frame stacks.FrameID // of the stream
	node  stacks.Node    // of the tree
	// These count the frames up to here, as those of the tally do.
	frames, unnamedFrames int32
}

// body is the self weight of one function, with that of what was inlined into it.
type body struct {
	bodyKey
	weight   int64
	byOffset wordmap.Map[int64]     // with code, whose lines are looked up only if it is shown
	byLine   map[symbols.Line]int64 // without
	inlined  map[*function]int64
}

type bodyKey struct {
	function *function
	module   *stacks.Module
	code     *symbols.Function
}

// wantsLines is true for the one export that has a line in each frame.
func wantsLines(options analyzer.Options) bool { return options.Export == "pprof" }

func newTally(of format, options analyzer.Options) *tally {
	t := &tally{
		format: of, options: options, graph: newCallGraph(of.code), interpreted: newInterpretedTally(),
		tasks: map[*observed.Task]*task{}, bodyAt: map[bodyKey]*body{},
	}
	if options.Charts {
		t.tree = stacks.New("", "")
	}
	return t
}

func (t *tally) share(weight int64) float64 { return stats.Share(weight, t.weight) }

func (t *tally) add(s *observed.Sample) {
	of := t.tasks[s.Task]
	if of == nil {
		of = &task{}
		t.tasks[s.Task] = of
	}
	t.samples++
	leaf := t.follow(of, s.Stack)
	holder := t.graph.add(of.calls, t.samples, s.Weight)
	t.addSelf(s, s.Stack[holder:])
	addLines(of.sites, t.samples, s.Weight)
	if t.tree != nil {
		t.tree.AddAt(leaf.node, s.Weight)
	}
	if t.course != nil && s.Time != 0 {
		at := s.Time - t.timed.origin - 1 // on the timeline, a sample ends the span that it stands for
		t.course.Add(chart.Piece{Start: at, End: at, Node: leaf.node, Weight: s.Weight})
	}
	if t.graph.interpreted {
		t.interpreted.add(s.Stack, t.samples, s.Weight)
	}

	of.weight += s.Weight
	t.weight += s.Weight
	t.frames += int64(leaf.frames)
	t.unnamedFrames += int64(leaf.unnamedFrames)
	if s.Kernel {
		t.kernel += s.Weight
	}
}

// follow makes a stack the task's last, and gives its last step.
func (t *tally) follow(of *task, stack []*stacks.Interned) (last step) {
	shared := 0
	for shared < len(stack) && shared < len(of.steps) && of.steps[shared].frame == stack[shared].ID {
		shared++
	}
	caller := t.graph.mark
	if shared > 0 {
		last, caller = of.steps[shared-1], of.calls[shared-1].callee
	}
	steps, calls := of.steps[:shared], of.calls[:shared]
	for _, frame := range stack[shared:] {
		if int(frame.ID) >= len(t.seen) || t.seen[frame.ID].function == nil {
			t.learn(frame)
		}
		seen := &t.seen[frame.ID]
		last.frame = frame.ID
		if t.tree != nil {
			last.node = t.tree.Child(last.node, seen.inTree)
		}
		if frame.Kind != stacks.Inlined && frame.Kind != stacks.Truncated {
			last.frames++
			if seen.lacksName {
				last.unnamedFrames++
			}
		}
		// A script's caller is the script's, though it be called through a wrapper in C.
		if frame.Kind.OfInterpreter() && lastInterpreted(calls) >= 0 {
			caller = calls[lastInterpreted(calls)].callee
		}
		steps = append(steps, last)
		calls = append(calls, t.graph.callOf(caller, seen.function))
		caller = seen.function
	}
	of.steps, of.calls = steps, calls
	if t.format.calls {
		var site *site
		if shared > 0 {
			site = of.sites[shared-1]
		}
		of.sites = of.sites[:shared]
		for i := shared; i < len(stack); i++ {
			site = t.sites.after(site, stack[i], calls[i].callee)
			of.sites = append(of.sites, site)
		}
	}
	return last
}

func (t *tally) learn(frame *stacks.Interned) {
	for len(t.seen) <= int(frame.ID) {
		t.seen = append(t.seen, seenFrame{})
	}
	seen := &t.seen[frame.ID]
	seen.function, seen.lacksName = t.graph.functionOf(frame.Frame), frame.LacksName()
	if t.tree != nil && wantsLines(t.options) {
		seen.inTree = t.tree.InternFrame(frame.Frame)
	} else if t.tree != nil {
		seen.inTree = t.tree.InternFrame(seen.function.Frame)
	}
}

// addSelf takes the frame that holds the sample's code, and those that are inlined into it.
func (t *tally) addSelf(s *observed.Sample, frames []*stacks.Interned) {
	if frames[0].Kind == stacks.Truncated || s.Weight == 0 {
		return
	}
	b := t.bodyOf(frames[0], s.Code)
	b.weight += s.Weight
	for i := 1; i < len(frames); i++ {
		if !slices.Contains(frames[1:i], frames[i]) {
			b.inlined[t.seen[frames[i].ID].function] += s.Weight
		}
	}
	if s.Code != nil {
		b.byOffset.Set(s.Offset, b.byOffset.Get(s.Offset)+s.Weight)
	} else if t.format.modules && frames[0].Function != "" {
		b.byLine[lineOf(frames)] += s.Weight
	}
}

func (t *tally) bodyOf(frame *stacks.Interned, code *symbols.Function) *body {
	seen := &t.seen[frame.ID]
	if seen.body != nil && seen.body.code == code {
		return seen.body
	}
	key := bodyKey{seen.function, frame.Module, code}
	if t.bodyAt[key] == nil {
		t.bodyAt[key] = &body{bodyKey: key, inlined: map[*function]int64{}, byLine: map[symbols.Line]int64{}}
		t.bodies = append(t.bodies, t.bodyAt[key])
	}
	seen.body = t.bodyAt[key]
	return seen.body
}

// addLinesTo adds the self weight of each line that is known.
func (b *body) addLinesTo(weights map[symbols.Line]int64) {
	for line, weight := range b.byLine {
		weights[line] += weight
	}
	for offset, weight := range b.byOffset.All() {
		weights[b.code.Line(offset)] += weight
	}
	maps.DeleteFunc(weights, func(line symbols.Line, _ int64) bool { return line.Number <= 0 })
}

// lineOf gives the line that a function's frame and those inlined into it count for.
func lineOf(frames []*stacks.Interned) symbols.Line {
	var lines []symbols.Line
	for _, frame := range slices.Backward(frames) {
		lines = append(lines, symbols.Line{File: frame.File, Number: frame.Line})
	}
	return symbols.UsersLine(lines)
}

// byTask is empty for a format without tasks.
func (t *tally) byTask() map[observed.Task]int64 {
	weights := map[observed.Task]int64{}
	for known, counted := range t.tasks {
		if known != nil {
			weights[*known] += counted.weight
		}
	}
	return weights
}
