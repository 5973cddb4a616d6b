package wall

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// These stand in for a function.
const (
	exiting        = "[exit]"
	notSampled     = "[not sampled]"
	otherFunctions = "[other functions]"
)

// tally sums times by name.
type tally map[string]int64

func (t tally) longestFirst() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b))
	})
}

// chiefs names the two longest, and counts the others.
func (t tally) chiefs() string { return units.List(t.longestFirst(), 2) }

// holdup is a row of the path's table. Threads and processes of one name share theirs.
type holdup struct {
	holdupKey
	// line is that with the most time, and native the function below an interpreted one that has over half of it.
	line, native string
	time         int64
}

type holdupKey struct {
	process, thread        string
	state                  observed.State
	kind, function, object string
	wakerUnknown           bool
}

// holdups gives the rows, the longest first.
func (c *criticalPath) holdups() []holdup {
	places := placer{}
	commands := map[*observed.Program]string{}
	var pieces []holdup
	for _, p := range c.timedParts() {
		if commands[p.program] == "" {
			commands[p.program] = commandOf(p.program)
		}
		at := places.placeOf(p.stack)
		key := holdupKey{
			commands[p.program], p.thread(), p.state, p.kind, cmp.Or(p.standIn(), at.function), p.object, p.wakerUnknown,
		}
		if p.kind == rundir.WaitGIL {
			key.object = c.holders[p.actor].describe(places)
		}
		pieces = append(pieces, holdup{key, at.line, at.native, p.time})
	}
	rows := lists.Map(lists.GroupBy(pieces, func(h holdup) holdupKey { return h.holdupKey }), joined)

	// A thread's minor functions share a row. A compiler's time lies in
	// hundreds of them, and each would otherwise rank below a brief sleep.
	const minor = 50 // one part in so many of the elapsed time
	rows = lists.Map(lists.GroupBy(rows, func(h holdup) holdupKey {
		if h.state == observed.Running && h.time < c.elapsed/minor {
			h.function = otherFunctions
		}
		return h.holdupKey
	}), joined)
	slices.SortStableFunc(rows, func(a, b holdup) int { return cmp.Compare(b.time, a.time) })
	return rows
}

func (c *criticalPath) timedParts() []*part {
	return lists.Filter(c.parts, func(p *part) bool { return p.time > 0 })
}

// joined makes one row of some that differ in their function and line at most.
func joined(rows []holdup) holdup {
	sum, lines, natives := holdup{holdupKey: rows[0].holdupKey}, tally{}, tally{}
	for _, row := range rows {
		sum.time += row.time
		lines[row.line] += row.time
		natives[row.native] += row.time
		if row.function != sum.function {
			sum.function = otherFunctions
		}
	}
	if sum.function == otherFunctions {
		return sum
	}
	sum.line = lines.longestFirst()[0]
	if chief := natives.longestFirst()[0]; natives[chief] > sum.time/2 {
		sum.native = chief
	}
	return sum
}

// thread is the name that the thread had. An exec renames the main thread, and only the last name is stored.
func (a actor) thread() string {
	if p := a.life.Process; a.life == p.Lives[0] && a.program != p.LastProgram() {
		return a.program.Name
	}
	return a.life.Name
}

// standIn names running time that has no stack. It is empty for any other part.
func (p *part) standIn() string {
	switch {
	case p.exiting:
		return exiting
	case p.state == observed.Running && p.stack == nil:
		return notSampled
	}
	return ""
}

// describe names the chief holders, and the function that they ran the most.
func (h *gilHolders) describe(places placer) string {
	if h == nil {
		return ""
	}
	functions := tally{}
	for _, sampled := range h.work.sampled {
		functions[places.placeOf(sampled.stack).function] += sampled.weight
	}
	delete(functions, stacks.UnreadName)
	delete(functions, "")
	text := heldBy + h.threads.chiefs()
	if len(functions) > 0 {
		text += ", running " + functions.longestFirst()[0]
	}
	return text
}

func (c *criticalPath) table(holdups []holdup) report.Table {
	return pathTable.Of(lists.Map(holdups, func(h holdup) report.Row {
		row := report.Row{
			"process": h.process, "thread": h.thread, "state": string(h.state), "kind": h.kind,
			"function": h.function, "line": h.line, "object": h.object,
			"time": h.time, "share": stats.Share(h.time, c.elapsed),
		}
		if h.native != "" {
			row["native"] = h.native
		}
		if h.wakerUnknown {
			row["waker"] = "unknown"
		}
		return row
	})...)
}
