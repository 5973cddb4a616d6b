package branches

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// branch is an instruction with all of its targets.
type branch struct {
	edges               []*edge // the most taken first
	taken, mispredicted uint64
	timeAfterMiss       float64
}

// significance favours a branch that is both hot and mispredicted, as in perf-tools.
func (b *branch) significance() float64 { return float64(b.mispredicted) * float64(b.taken) }

func (s *studied) groupBranches() {
	for _, e := range ranked(s.edges.all, timesTaken) {
		b := s.branches.at(e.from)
		b.edges = append(b.edges, e)
		b.taken += e.taken
		b.mispredicted += e.mispredicted
		b.timeAfterMiss += e.timeAfterMiss
	}
	for _, b := range s.branches.all {
		s.significance += b.significance()
	}
}

// significanceOf is a share of that of all branches.
func (s *studied) significanceOf(b *branch) float64 {
	return stats.Share(b.significance(), s.significance)
}

func timesTaken(e *edge) uint64 { return e.taken }

func (s *studied) shows(e *edge) bool { return s.asked.keeps(e.from) || s.asked.keeps(e.to) }

func (s *studied) edgeRow(e *edge) report.Row {
	return report.Row{
		"branch": e.from.String(), "target": e.to.String(), "from": hex(e.from.address), "to": hex(e.to.address),
		"source": e.from.source(), "kind": string(e.kind), "taken": e.taken, "share": stats.Share(e.taken, s.records),
		"mispredicted": cellIf(s.judged > 0, e.mispredicted), "cycles": cellIf(s.cycles > 0, e.cycles),
	}
}

func (s *studied) edgeTable(declared analyzer.Table, edges []*edge) report.Table {
	return fill(declared, ranked(lists.Filter(edges, s.shows), timesTaken), s.asked.rows, s.edgeRow)
}

func (s *studied) indirectTable() report.Table {
	var edges []*edge
	for _, b := range s.branches.all {
		edges = append(edges, b.edges...)
	}
	edges = lists.Filter(edges, func(e *edge) bool { return e.kind.isIndirect() && s.shows(e) })
	return fill(indirectTable, ranked(edges, timesTaken), s.asked.rows, func(e *edge) report.Row {
		row := s.edgeRow(e)
		row["target_share"] = stats.Share(e.taken, s.branches.at(e.from).taken)
		return row
	})
}

func (s *studied) mispredictedBranches() []*branch {
	isShown := func(b *branch) bool { return b.mispredicted > 0 && slices.ContainsFunc(b.edges, s.shows) }
	return ranked(lists.Filter(s.branches.all, isShown), func(b *branch) uint64 { return b.mispredicted })
}

func (s *studied) mispredictedRow(b *branch) report.Row {
	chief := b.edges[0]
	return report.Row{
		"branch": chief.from.String(), "from": hex(chief.from.address), "target": chief.to.String(),
		"source": chief.from.source(), "kind": string(chief.kind), "skips": s.skips(chief),
		"mispredicted": b.mispredicted, "taken": b.taken, "mispredict_rate": stats.Share(b.mispredicted, b.taken),
		"significance":     s.significanceOf(b),
		"target_share":     cellIf(chief.kind.isIndirect(), stats.Share(chief.taken, b.taken)),
		"time_after_share": cellIf(s.cycles > 0, stats.Share(b.timeAfterMiss, s.time)),
	}
}

const onlyArithmetic = "arithmetic"

// skips says what a forward conditional jumps over. Arithmetic alone could run in any case.
func (s *studied) skips(e *edge) string {
	code := s.code.between(e.from, e.to)
	if e.kind != conditional || len(code) < 3 {
		return ""
	}
	var all class
	for _, i := range code[1 : len(code)-1] {
		all |= i.class
	}
	switch {
	case all&(branching|undecoded) != 0:
		return "branches"
	case all&(loads|stores) != 0:
		return "memory"
	case all&dividing != 0:
		return "division"
	}
	return onlyArithmetic
}

// callee is what the records show of the code that some calls lead to.
type callee struct {
	entry        *site
	calls, sites uint64
	share        float64 // of all calls
	// seen says that some block starts at the entry, and straight that
	// every call ran from there to a return with no taken branch.
	seen, straight bool
	instructions   int     // of a straight one whose code is at hand
	timeShare      float64 // NaN if it is not known
}

// callees gives the most called first.
func (s *studied) callees() []*callee {
	var callees groups[*site, callee]
	var calls uint64
	for _, e := range s.calls {
		c := callees.at(e.to)
		c.entry = e.to
		c.calls += e.taken
		c.sites++
		calls += e.taken
	}
	shown := lists.Filter(callees.all, func(c *callee) bool { return s.asked.keeps(c.entry) })
	for _, c := range shown {
		c.share = stats.Share(c.calls, calls)
		s.follow(c)
	}
	return ranked(shown, func(c *callee) uint64 { return c.calls })
}

// follow fills in what the blocks tell of a callee.
func (s *studied) follow(c *callee) {
	entered := s.graph.from[c.entry]
	c.seen = len(entered) > 0
	c.straight = len(entered) == 1 && s.graph.leaving[entered[0].end][0].kind == ret
	var own []*block
	if c.straight {
		c.instructions, own = len(entered[0].code), entered
	}
	if f := c.entry.function; c.entry.startsFunction() {
		own = s.graph.startingIn(c.entry.place, f.Offset+f.Size-1)
	}
	var time float64
	for _, b := range own {
		time += b.time
	}
	c.timeShare = math.NaN()
	if len(own) > 0 {
		c.timeShare = stats.Share(time, s.time)
	}
}

func (c *callee) row() report.Row {
	return report.Row{
		"function": c.entry.String(), "address": hex(c.entry.address), "source": c.entry.source(),
		"calls": c.calls, "call_sites": c.sites, "share": c.share, "time_share": c.timeShare,
		"straight": cellIf(c.seen, c.straight), "instructions": cellIf(c.instructions > 0, c.instructions),
	}
}

// functionPairTable is what perf report -b shows.
func (s *studied) functionPairTable() report.Table {
	type pair struct {
		from, to string
		taken    uint64
	}
	name := func(at *site) string {
		if at.function != nil {
			return at.function.Name
		}
		if at.module != nil {
			return "unknown in " + at.module.Name()
		}
		return "unknown"
	}
	var pairs groups[[2]string, pair]
	for _, e := range s.edges.all {
		if s.shows(e) && cmp.Or(e.from.function, e.to.function) != nil {
			p := pairs.at([2]string{name(e.from), name(e.to)})
			p.from, p.to = name(e.from), name(e.to)
			p.taken += e.taken
		}
	}
	all := ranked(pairs.all, func(p *pair) uint64 { return p.taken })
	return fill(functionPairTable, all, s.asked.rows, func(p *pair) report.Row {
		return report.Row{"from": p.from, "to": p.to, "taken": p.taken, "share": stats.Share(p.taken, s.records)}
	})
}
