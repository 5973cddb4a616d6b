package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// SlotsMetric is the whole of which level 1 gives the shares.
const SlotsMetric = "pipeline_slots"

// VendorPrefix starts the name of every other metric from a vendor's file.
const VendorPrefix = "tma_"

// Node is a category of level 1 or 2, which has one name on every CPU.
type Node struct {
	Name, Parent, Meaning string
	// Threshold is Intel's for its big cores (TMA 5). AMD and Arm publish none, and get these too.
	Threshold string
	// spellings are those of perf, toplev and the vendors' files.
	spellings []string
}

// Nodes lists the categories, each parent before its children.
func Nodes() []Node {
	return []Node{
		{"frontend_bound", "", "Slots left empty because fetching and decoding delivered no operation.", "frontend_bound > 0.15", nil},
		{"fetch_latency", "frontend_bound", "Slots lost in cycles with no delivery at all: instruction cache and TLB misses, and restarts after a branch.",
			"fetch_latency > 0.1 & frontend_bound > 0.15",
			[]string{"frontend_latency", "frontend_bound_latency", "frontend_bound_by_latency", "ifetch_latency", "fetch_latency_bound"}},
		{"fetch_bandwidth", "frontend_bound", "Slots lost in cycles that delivered fewer operations than the core can take.", "fetch_bandwidth > 0.2",
			[]string{"frontend_bandwidth", "frontend_bound_bandwidth", "frontend_bound_by_bandwidth", "ifetch_bandwidth", "fetch_bandwidth_bound"}},
		{"bad_speculation", "", "Slots spent on operations that were thrown away, and on recovering from them.", "bad_speculation > 0.15", nil},
		{"branch_mispredicts", "bad_speculation", "Slots wasted after mispredicted branches.", "branch_mispredicts > 0.1 & bad_speculation > 0.15",
			[]string{"branch_mispredict", "bad_speculation_mispredicts", "bad_speculation_from_mispredicts"}},
		{"machine_clears", "bad_speculation", "Slots wasted by other pipeline flushes, such as for memory ordering or self-modifying code.",
			"machine_clears > 0.1 & bad_speculation > 0.15", []string{"bad_speculation_pipeline_restarts", "bad_speculation_from_pipeline_restarts"}},
		{"backend_bound", "", "Slots left empty because the back end had no room for another operation.", "backend_bound > 0.2", nil},
		{"memory_bound", "backend_bound", "Slots lost waiting for loads and stores.", "memory_bound > 0.2 & backend_bound > 0.2",
			[]string{"backend_bound_memory", "backend_bound_by_memory"}},
		{"core_bound", "backend_bound", "Slots lost to busy execution units and chains of dependent operations.", "core_bound > 0.1 & backend_bound > 0.2",
			[]string{"backend_bound_cpu", "backend_bound_by_cpu"}},
		{"retiring", "", "Slots that did work which was kept.", "retiring > 0.7 | heavy_operations > 0.1", nil},
		{"light_operations", "retiring", "Slots that retired instructions of one operation; on AMD, all but microcode.", "light_operations > 0.6",
			[]string{"retiring_fastpath", "retiring_from_fastpath"}},
		{"heavy_operations", "retiring", "Slots that retired instructions of several operations; on AMD, microcode.", "heavy_operations > 0.1",
			[]string{"retiring_microcode", "retiring_from_microcode"}},
		{"smt_contention", "", "Slots that went to the core's other thread. Only AMD counts them apart.", "smt_contention > 0.2", nil},
	}
}

var notInName = lazyregexp.New(`[^a-z0-9]+`)

// Named starts the metric that another tool or a vendor calls so. It is a node
// of level 1 or 2, or else has only a name, with VendorPrefix.
func Named(name string) Metric {
	name = strings.Trim(notInName().ReplaceAllString(strings.ToLower(name), "_"), "_")
	name = strings.TrimPrefix(name, VendorPrefix)
	for _, node := range Nodes() {
		if node.Name == name || slices.Contains(node.spellings, name) {
			return node.metric("")
		}
	}
	return Metric{Name: VendorPrefix + name, Scale: 1}
}

func (n Node) metric(formula string) Metric {
	metric := Metric{Name: n.Name, Key: n.Name, Level: 1, Parent: n.Parent, Formula: formula, Scale: 100, Threshold: n.Threshold, Unit: Percent, OfSlots: true}
	if n.Parent != "" {
		metric.Level = 2
	}
	return metric
}

// Generic has the nodes and their usual thresholds, for shares that come without counts.
func Generic() *Model {
	model := new(Model)
	for _, node := range Nodes() {
		model.Metrics = append(model.Metrics, node.metric(""))
	}
	return model
}

// core is the description of a built-in model.
type core struct {
	id, name, caveat string
	counters         int
	events           map[string]Event
	// formulas give fractions. A key that is no node, nor SlotsMetric, is a term.
	formulas   map[string]string
	thresholds map[string]string // where they differ from those of Nodes
	ofCycles   []string          // nodes that are shares of cycles
	stages     []stage
}

func (c core) model() *Model {
	model := &Model{ID: c.id, Name: c.name, Caveat: c.caveat, Counters: c.counters, Events: c.events, Constants: map[string]float64{}}
	for _, node := range Nodes() {
		if formula := c.formulas[node.Name]; formula != "" {
			metric := node.metric(formula)
			metric.Threshold, metric.OfSlots = cmp.Or(c.thresholds[node.Name], node.Threshold), !slices.Contains(c.ofCycles, node.Name)
			model.Metrics = append(model.Metrics, metric)
		}
	}
	var terms []Metric
	for key, formula := range c.formulas {
		if Named(key).Level == 0 {
			terms = append(terms, Metric{Name: key, Key: key, Formula: formula, Scale: 1, Unit: "count", Term: key != SlotsMetric})
		}
	}
	slices.SortFunc(terms, func(a, b Metric) int { return cmp.Compare(a.Key, b.Key) })
	model.Metrics = append(model.Metrics, terms...)
	for _, s := range c.stages {
		model.Metrics = append(model.Metrics, s.metrics()...)
	}
	return model
}
