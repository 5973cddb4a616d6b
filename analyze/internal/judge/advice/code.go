package advice

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	// Fewer records or mispredictions than these are chance.
	fewestRecords, fewestMisses = 10_000, 30
	// Shares in percent.
	significantBranch, commonTarget = 5, 15
	hotLoop, significantLoop        = 5, 1
	hotCallee                       = 2

	largeFootprint = 600 << 10
	// shortLoop is three times the width of the narrowest core with branch records.
	shortLoop = 3 * 4
)

// flow gives the loops and callees, if the records can be trusted to show them.
func (s *subject) flow() ([]facts.Loop, []facts.Callee) {
	if s.branches.Records < fewestRecords || s.branches.Broken {
		return nil, nil
	}
	return s.branches.Loops, s.branches.Callees
}

// placeOf names a site, with its source line if it has one.
func placeOf(site facts.Site) string {
	if site.Source == "" {
		return site.Name
	}
	return fmt.Sprintf("%s (%s)", site.Name, site.Source)
}

func hasCommonTarget(b facts.Branch) bool { return b.TargetShare.Above(commonTarget) }

func skipsArithmetic(b facts.Branch) bool { return b.SkipsArithmetic }

func hasNoEasyFix(b facts.Branch) bool { return !hasCommonTarget(b) && !skipsArithmetic(b) }

// mispredicted shares out top-down's cost among the significant branches. Without
// top-down, the records' own cycles must show that a branch costs time.
func mispredicted(keep func(facts.Branch) bool) func(*subject) []hit {
	return func(s *subject) []hit {
		if s.branches.Records < fewestRecords || !s.branches.Misses.Above(0) {
			return nil
		}
		cost := s.bottleneck("mispredictions", "branch_mispredicts", "bad_speculation")
		var hits []hit
		for _, b := range s.branches.Mispredicted {
			if b.Significance < significantBranch || b.Misses < fewestMisses || !keep(b) {
				continue
			}
			rate := stats.Share(b.Misses, b.Taken)
			h := hit{
				message: fmt.Sprintf("The branch at %s is often mispredicted.", b.Name),
				evidence: fmt.Sprintf("%s of the %s times that it was seen taken", units.Percent(rate),
					units.Count(b.Taken)),
				place: placeOf(b.Site), table: s.branches.MispredictedTable,
			}
			if hasCommonTarget(b) {
				h.evidence += fmt.Sprintf(", and %s go to %s", units.Percent(b.TargetShare.Value), b.Target)
			}
			switch {
			case cost.high:
				h.stake = s.ofCounted(cost.share * float64(b.Misses) / s.branches.Misses.Value)
				h.evidence += "; " + cost.evidence
			case cost.known || rate < 10:
				continue
			case b.TimeAfter.AtLeast(5):
				h.stake = s.ofCounted(b.TimeAfter.Value)
			case b.TimeAfter.Known || 100*b.Misses < s.branches.Records:
				continue
			}
			hits = append(hits, h)
		}
		return hits
	}
}

func bigCode(s *subject) []hit {
	cost, footprint := s.bottleneck("big_code", "fetch_latency"), s.branches.Footprint
	if !cost.high || !footprint.AtLeast(largeFootprint) {
		return nil
	}
	return []hit{{
		message:  "The hot code is too large for the core's caches.",
		evidence: fmt.Sprintf("%s of code ran, and %s", units.Bytes(footprint.Value), cost.evidence),
		place:    "the program as a whole", stake: s.ofCounted(cost.share),
	}}
}

func (s *subject) fetchBandwidth() bottleneck {
	return s.bottleneck("instruction_fetch_bw", "fetch_bandwidth")
}

// fetchLimited is a hit at code that has some share of the time, in a program that is short of instructions.
func (s *subject) fetchLimited(site facts.Site, share float64, message, table string) hit {
	cost := s.fetchBandwidth()
	return hit{
		message:  message,
		evidence: fmt.Sprintf("it has %s of the CPU time, and %s", units.Percent(share), cost.evidence),
		place:    placeOf(site), table: table, stake: s.ofCounted(min(share, cost.share)),
	}
}

// fetchLimitedLoops takes a test that says what is wrong with a loop, or nothing.
func fetchLimitedLoops(fault func(facts.Loop) string) func(*subject) []hit {
	return func(s *subject) []hit {
		var hits []hit
		loops, _ := s.flow()
		for _, loop := range loops {
			matters := loop.Time.Above(hotLoop) || loop.Time.Above(0) && loop.Significance.AtLeast(significantLoop)
			if matters && s.fetchBandwidth().high && fault(loop) != "" {
				message := fmt.Sprintf("The loop at %s %s.", loop.Name, fault(loop))
				hits = append(hits, s.fetchLimited(loop.Site, loop.Time.Value, message, s.branches.LoopTable))
			}
		}
		return hits
	}
}

func worthUnrolling(loop facts.Loop) string {
	switch {
	case loop.Instructions.Below(shortLoop):
		return "takes a branch every " + counted(loop.Instructions, "instruction")
	case loop.Significance.AtLeast(significantLoop):
		return "has a mispredicted back branch"
	case loop.Inner:
		return "is a hot inner loop"
	}
	return ""
}

func worthAligning(loop facts.Loop) string {
	wanted := uint64(32)
	if loop.Inner {
		wanted = 64
	}
	if loop.Alignment >= wanted {
		return ""
	}
	return fmt.Sprintf("does not start on a %d-byte boundary", wanted)
}

func straightCallees(s *subject) []hit {
	var hits []hit
	_, callees := s.flow()
	for _, callee := range callees {
		if callee.Straight && callee.Time.Above(hotCallee) && s.fetchBandwidth().high {
			message := callee.Name + " is called often, and has one straight path."
			hits = append(hits, s.fetchLimited(callee.Site, callee.Time.Value, message, s.branches.CalleeTable))
		}
	}
	return hits
}

func belowIdeal(s *subject) []hit {
	var hits []hit
	loops, _ := s.flow()
	for _, loop := range loops {
		ipc, ideal, share := loop.IPC.Value, loop.IdealIPC.Value, loop.Time.Value
		if !loop.IPC.Known || !loop.IdealIPC.Above(2*ipc) || !loop.Time.AtLeast(2*hotLoop) {
			continue
		}
		hits = append(hits, hit{
			message: fmt.Sprintf("The loop at %s runs at under half of its ideal speed.", loop.Name),
			evidence: fmt.Sprintf("IPC %.2f where llvm-mca gives %.2f, in %s of the CPU time", ipc, ideal,
				units.Percent(share)),
			place: placeOf(loop.Site), table: s.branches.LoopTable, stake: s.ofCounted(share * (1 - ipc/ideal)),
		})
	}
	return hits
}

// slowLoad has no stake: latencies overlap, so they do not add up to time.
func slowLoad(s *subject) []hit {
	const leastShare, leastCycles = 20, 50
	loads := s.loads
	if loads.Samples < fewestSamples || loads.Share < leastShare || loads.Cycles < leastCycles {
		return nil
	}
	evidence := fmt.Sprintf("one load has %s of the sampled latency, at %.0f cycles each",
		units.Percent(loads.Share), loads.Cycles)
	if loads.Level != "" {
		evidence += ", the slowest from " + loads.Level
	}
	return []hit{{
		message:  fmt.Sprintf("The load at %s is slow.", loads.Slowest.Name),
		evidence: evidence, place: placeOf(loads.Slowest), table: loads.Table,
	}}
}
