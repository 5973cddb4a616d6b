package advice

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/internal/units"
)

// bottleneckLimit is on the scale of Intel's bottleneck metrics, 0 to 100.
const bottleneckLimit = 15

// node is the rule for the top-down node of that name. It replaces those of its parents.
func node(name, message, try string, parents ...string) rule {
	find := func(s *subject) []hit { return s.flagged(name, message) }
	return rule{code: name, source: topDown, try: try, replaces: parents, find: find}
}

// flagged gives a hit if a top-down node is past its CPU's threshold.
func (s *subject) flagged(name, message string) []hit {
	node := s.pipeline.Metrics[name]
	if !node.Flagged {
		return nil
	}
	evidence := fmt.Sprintf("%s is %s of the slots", name, units.Percent(node.Value))
	if s.pipeline.Core != "" {
		evidence += " of " + s.pipeline.Core
	}
	return []hit{{
		message: message, evidence: evidence, table: s.pipeline.Table,
		place: s.hottest(anywhere), stake: s.ofCounted(node.Value),
		unbounded: name == "retiring" || name == "light_operations", // less work has fewer stalls too
	}}
}

func (s *subject) pipelineMetric(name string) facts.Figure {
	metric, known := s.pipeline.Metrics[name]
	return facts.Figure{Value: metric.Value, Known: known}
}

// retiring is also flagged, at any share, for the heavy operations in it.
func retiring(s *subject) []hit {
	const mostOfTheSlots = 50
	if !s.pipelineMetric("retiring").Above(mostOfTheSlots) {
		return nil
	}
	return s.flagged("retiring", "The core is busy with useful work, so only less work is faster.")
}

func memoryBound(s *subject) []hit {
	hits := s.flagged("memory_bound", "The core waits for memory.")
	if load := slowLoad(s); len(hits) > 0 && len(load) > 0 {
		hits[0].evidence += "; " + load[0].evidence
		hits[0].place = load[0].place
	}
	return hits
}

// bottleneck is a share of the CPU time that top-down lays to one cause.
type bottleneck struct {
	share    float64
	evidence string
	// known says that the cause was measured, and high that it matters.
	known, high bool
}

// bottleneck reads Intel's bottleneck metric, or else the first of some nodes that was measured.
func (s *subject) bottleneck(kind string, nodes ...string) bottleneck {
	of := func(name string, share float64, high bool) bottleneck {
		return bottleneck{share, name + " is " + units.Percent(share), true, high}
	}
	name := "tma_bottleneck_" + kind
	if share := s.pipelineMetric(name); share.Known && !share.Above(100) {
		return of(name, share.Value, share.Above(bottleneckLimit))
	}
	for _, name := range nodes {
		if node, known := s.pipeline.Metrics[name]; known {
			return of(name, node.Value, node.Flagged)
		}
	}
	return bottleneck{}
}

func uselessPrefetches(s *subject) []hit {
	bandwidth := s.bottleneck("cache_memory_bandwidth")
	if !bandwidth.known {
		bandwidth = s.bottleneck("data_cache_memory_bandwidth")
	}
	useless := s.pipelineMetric("tma_info_memory_prefetches_useless_hwpf") // a fraction
	if !bandwidth.high || !useless.Above(0.15) || useless.Above(1) {
		return nil
	}
	return []hit{{
		message: "Memory bandwidth is short, and the prefetchers waste some of it.",
		evidence: fmt.Sprintf("%s, and %s of the prefetched lines are never used",
			bandwidth.evidence, units.Percent(100*useless.Value)),
		place: s.hottest(anywhere), stake: s.ofCounted(bandwidth.share * useless.Value),
	}}
}
