package branches

import (
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// mostTold bounds each list for the diagnoser, since finding a source line takes time.
const mostTold = 100

func (s *site) fact() facts.Site { return facts.Site{Name: s.String(), Source: s.source()} }

func (s *studied) facts() *facts.Branches {
	all := &facts.Branches{
		Records: s.records, Broken: s.isBroken(),
		MispredictedTable: mispredictedTable.Name, LoopTable: loopTable.Name, CalleeTable: calleeTable.Name,
	}
	if s.judged > 0 {
		all.Misses = facts.Known(float64(s.mispredicted))
	}
	if s.joined > 0 {
		all.Footprint = facts.Known(64 * s.graph.footprint(6))
	}
	all.Mispredicted = lists.Map(lists.First(s.mispredictedBranches(), mostTold), s.branchFact)
	all.Loops = lists.Map(lists.First(s.shownLoops, mostTold), s.loopFact)
	for _, c := range lists.First(s.callees(), mostTold) {
		fact := facts.Callee{Site: c.entry.fact(), Time: facts.Known(c.timeShare), Straight: c.straight}
		all.Callees = append(all.Callees, fact)
	}
	return all
}

func (s *studied) branchFact(b *branch) facts.Branch {
	chief := b.edges[0]
	fact := facts.Branch{
		Site: chief.from.fact(), Taken: b.taken, Misses: b.mispredicted, Target: chief.to.String(),
		Significance:    s.significanceOf(b),
		SkipsArithmetic: s.skips(chief) == onlyArithmetic,
	}
	if chief.kind == indirectCall || chief.kind == indirectJump {
		fact.TargetShare = facts.Known(stats.Share(chief.taken, b.taken))
	}
	if s.cycles > 0 {
		fact.TimeAfter = facts.Known(stats.Share(b.timeAfterMiss, s.time))
	}
	return fact
}

func (s *studied) loopFact(l *loop) facts.Loop {
	fact := facts.Loop{
		Site: l.head.fact(), Inner: !l.outer && l.depth > 1, Alignment: l.alignment(),
		Time:         facts.Known(stats.Share(l.time, s.time)),
		Significance: facts.Known(s.significanceOf(s.branches.at(l.back))),
		IPC:          facts.Known(ratio(l.instructions, l.instructionCycles)),
	}
	if l.path != nil {
		fact.Instructions = facts.Known(float64(len(l.path)))
	}
	if l.ideal > 0 {
		fact.IdealIPC = facts.Known(l.ideal)
	}
	return fact
}

// loads is nil unless the samples have latencies.
func (h *hits) loads(asked request) *facts.Loads {
	spots := h.instructions(asked)
	if !h.hasLatency() || len(spots) == 0 || spots[0].timed == 0 {
		return nil
	}
	slowest := spots[0]
	return &facts.Loads{
		Samples: h.samples, Slowest: slowest.code.fact(), Level: slowest.level, Table: codeTable.Name,
		Share: stats.Share(slowest.latency, h.latency), Cycles: slowest.latency / slowest.timed,
	}
}
