package branches

import (
	"context"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// fewRecords is the number under which shares are mostly chance.
const fewRecords = 10_000

// studied is a flow with all that follows from it.
type studied struct {
	*flow
	asked    request
	code     listings
	graph    *graph
	branches groups[*site, branch]
	// significance is the sum of all branches' own.
	significance float64
	calls        []*edge
	loops        []*loop // the hottest first
	// These are what the filter leaves.
	shownLoops  []*loop
	shownBlocks []*block
	model       string // of llvm-mca
}

func study(f *flow, arch string, asked request) *studied {
	s := &studied{flow: f, asked: asked, code: listings{}}
	f.classify(arch, s.code)
	for _, b := range f.blocks {
		b.code = s.code.straight(b.start, b.end)
	}
	s.graph = newGraph(f)
	s.groupBranches()
	s.calls = lists.Filter(f.edges.all, func(e *edge) bool { return e.kind.isCall() })
	s.loops = ranked(findLoops(f, s.graph), func(l *loop) float64 {
		if f.time > 0 {
			return l.time
		}
		return float64(l.iterations)
	})
	s.shownLoops = lists.Filter(s.loops, func(l *loop) bool { return asked.keepsRange(l.head, l.back) })
	s.shownBlocks = lists.Filter(s.graph.blocks, func(b *block) bool { return asked.keepsRange(b.start, b.end) })
	return s
}

func (s *studied) result(ctx context.Context, cpuid string) (result analyzer.Result) {
	result.Label("event", s.event.Name)
	s.measure(&result)
	result.Unavailable = append(result.Unavailable, s.simulate(ctx, cpuid)...)
	result.Show(
		s.loopTable(), fill(mispredictedTable, s.mispredictedBranches(), s.asked.rows, s.mispredictedRow),
		s.edgeTable(edgeTable, s.edges.all), s.slowBlockTable(), s.blockTable(), s.tripTable(), s.indirectTable(),
		s.edgeTable(callTable, s.calls), fill(calleeTable, s.callees(), s.asked.rows, (*callee).row),
		s.functionPairTable(), s.mixTable(), s.targets.table(targetBitTable),
	)
	if s.records < fewRecords {
		const message = "There are too few branch records for the shares to mean much."
		evidence := units.Plural(s.records, "record") + " in " + units.Plural(s.samples, "sample")
		result.Say(fewBranchRecords.Of(message, evidence))
	}
	if s.isBroken() {
		const message = "Many branch records do not follow from the one before, " +
			"so blocks and loops cover only a part of the run."
		share := units.Percent(stats.Share(s.broken, s.broken+s.joined))
		result.Say(brokenRecords.Of(message, share+" of neighbouring records have no straight code between them"))
	}
	s.asked.note(&result)
	result.Facts.Branches = s.facts()
	return result
}

func (s *studied) isBroken() bool { return s.broken > s.joined/4 }

func (s *studied) measure(result *analyzer.Result) {
	result.Measure(branchRecords, float64(s.records))
	if s.judged > 0 {
		result.Measure(mispredictRate, stats.Share(s.mispredicted, s.records))
	} else {
		result.Lack(mispredictRate, "the records do not say which branches were mispredicted", "")
	}
	if !s.complete {
		result.Lack(analyzer.Metric{Name: "blocks and loops"}, "only some kinds of branches were recorded",
			"record all: branches: true, or perf record -b")
	}
	if s.joined == 0 {
		return
	}
	var cycles, timed, decoded, instructions uint64
	for _, b := range s.blocks {
		cycles += b.cycles
		timed += b.timed
		if b.code != nil {
			decoded += b.count
			instructions += b.count * uint64(len(b.code))
		}
	}
	if timed > 0 {
		result.Measure(cyclesPerBranch, ratio(cycles, timed))
	} else {
		const reason = "this CPU's branch records hold no cycles, so there are no slow blocks and no IPC"
		result.Lack(cyclesPerBranch, reason, "")
	}
	result.Measure(codeFootprint, 64*s.graph.footprint(6))
	result.Measure(codePages, s.graph.footprint(12))
	result.Measure(loopCount, float64(len(s.loops)))
	if decoded > 0 {
		result.Measure(decodedShare, stats.Share(decoded, s.joined))
		result.Measure(instructionsPerBranch, ratio(instructions, decoded))
	} else {
		result.Lack(analyzer.Metric{Name: "instruction mix and IPC"}, "the code that ran is not at hand",
			"give the binaries with --"+analyzer.SymbolsFlag.Name)
	}
}
