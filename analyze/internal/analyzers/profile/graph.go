package profile

import (
	"slices"

	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/symbols"
	"github.com/perfrig/perfrig/internal/wordmap"
)

// callGraph is the weights of functions and of the calls between them. It is
// all that the tables need, and far smaller than the tree of all stacks.
type callGraph struct {
	// tellsApart keeps functions of one name apart by signature and module.
	tellsApart bool
	functions  []*function // in order of first sight
	byIdentity map[identity]*function
	calls      wordmap.Map[*call] // by the indices of caller and callee
	// interpreted says that some function is an interpreter's.
	interpreted bool
	mark        *function // stands for the mark of truncation, and is not listed
}

type identity struct{ name, signature, module string }

// function is the frames that differ only in their lines.
type function struct {
	// total is the weight of the stacks that hold it, and truncated the part where that is after a mark of truncation.
	total     onceAStack
	truncated int64
	// self is the weight of the stacks that end in it. As in perf, that of inlined code goes to its holder.
	// That of native code goes to the interpreted function that called it, which is what its user can change.
	self  int64
	index uint32
	stacks.Frame
	modules []string // several, if they were not told apart

	// lines has the weight of each line with what it calls. It is nil unless the frames of callers have lines.
	lines map[symbols.Line]*onceAStack
	// innermost is the weight of the stacks in which this is the last function outside the system's libraries.
	innermost int64
}

// call leads from a function to the next in a stack. The caller is nil where none is known.
type call struct {
	total          onceAStack
	caller, callee *function
	// self is the callee's self weight below this call. A call by itself is
	// passed over, so that a recursion counts for whoever started it.
	self int64
}

// onceAStack is a weight that a stack adds to only once, however deep its recursion. Stacks are numbered from 1.
type onceAStack struct{ weight, lastStack int64 }

func (o *onceAStack) add(stack, weight int64) (added bool) {
	if o.lastStack == stack {
		return false
	}
	o.lastStack = stack
	o.weight += weight
	return true
}

func newCallGraph(tellsApart bool) *callGraph {
	mark := &function{Frame: stacks.Frame{Kind: stacks.Truncated}}
	return &callGraph{tellsApart: tellsApart, byIdentity: map[identity]*function{}, mark: mark}
}

func (g *callGraph) functionOf(frame stacks.Frame) *function {
	if frame.Kind == stacks.Truncated {
		return g.mark
	}
	key := identity{name: frame.Name()}
	if g.tellsApart && frame.Kind != stacks.Inlined {
		key.signature, key.module = frame.Signature, frame.Module.String()
	}
	f := g.byIdentity[key]
	if f == nil {
		f = &function{Frame: frame, index: uint32(len(g.functions) + 1)}
		g.interpreted = g.interpreted || frame.Kind.OfInterpreter()
		g.byIdentity[key] = f
		g.functions = append(g.functions, f)
	}
	if frame.Module != nil && !slices.Contains(f.modules, frame.Module.Name) {
		f.modules = append(f.modules, frame.Module.Name)
	}
	return f
}

// callOf takes the mark for a caller that is not known.
func (g *callGraph) callOf(caller, callee *function) *call {
	key := uint64(caller.index)<<32 | uint64(callee.index)
	c := g.calls.Get(key)
	if c == nil {
		c = &call{callee: callee}
		if caller != g.mark {
			c.caller = caller
		}
		g.calls.Set(key, c)
	}
	return c
}

// add takes a stack, outermost first, and its number. It gives the index of the function that holds the running code.
func (g *callGraph) add(stack []*call, number, weight int64) (holder int) {
	for _, c := range stack {
		c.total.add(number, weight)
		if c.callee.total.add(number, weight) && g.mark.total.lastStack == number {
			c.callee.truncated += weight
		}
	}
	holder = len(stack) - 1
	for stack[holder].callee.Kind == stacks.Inlined && stack[holder].caller != nil {
		holder--
	}
	origin := holder
	if g.interpreted && lastInterpreted(stack) >= 0 {
		origin = lastInterpreted(stack)
	}
	for recursing := stack[origin].callee; stack[origin].caller == recursing || stack[origin].callee != recursing; {
		origin--
	}
	stack[origin].self += weight
	stack[origin].callee.self += weight
	return holder
}

// lastInterpreted gives the index of the innermost call of an interpreter's frame, or -1.
func lastInterpreted(stack []*call) int {
	for i, c := range slices.Backward(stack) {
		if c.callee.Kind.OfInterpreter() {
			return i
		}
	}
	return -1
}

// truncated is the weight of the stacks whose outer frames are missing.
func (g *callGraph) truncated() int64 { return g.mark.total.weight }

// neighbours is the calls to and from one function, by the function at their other end.
type neighbours struct{ callers, callees, selfByCaller map[*function]int64 }

func (g *callGraph) neighbours(of *function) neighbours {
	n := neighbours{map[*function]int64{}, map[*function]int64{}, map[*function]int64{}}
	for _, c := range g.calls.All() {
		if c.callee == of && c.caller != nil {
			n.callers[c.caller] = c.total.weight
			n.selfByCaller[c.caller] = c.self
		}
		if c.caller == of && c.callee != g.mark {
			n.callees[c.callee] = c.total.weight
		}
	}
	return n
}
