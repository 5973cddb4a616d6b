// Package metrics turns event counts into the top-down tree and other metrics.
//
// Encodings, formulas and thresholds are data: built in for levels 1 and 2, and
// read from the vendors' files for the rest. A raw code counts something on any
// CPU, so a model is only ever taken for a CPU that it names. Nothing here makes
// a system call, and a Model is stored with its counts, so that live, stored and
// imported counts go through the same arithmetic.
package metrics

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Model is what is known of one kind of core. It is not safe for concurrent use.
type Model struct {
	ID      string   `json:"id,omitempty"` // of a built-in one
	Name    string   `json:"name"`
	Metrics []Metric `json:"metrics"`
	// Constants are facts of the host, such as smt_on.
	Constants map[string]float64 `json:"constants,omitempty"`
	// Caveat says in which way the figures are approximate.
	Caveat string `json:"caveat,omitempty"`

	Events   map[string]Event `json:"-"`
	Counters int              `json:"-"` // general-purpose ones, for each thread

	byKey    map[string]*Metric
	formulas map[string]formula
}

// Metric is a formula and what to make of its value.
type Metric struct {
	// Name is the one in the report, and Key the one in other formulas.
	Name string `json:"name"`
	Key  string `json:"key"`
	// Level is the depth in the tree, from 1, or 0 for a metric outside it.
	Level  int    `json:"level,omitempty"`
	Parent string `json:"parent,omitempty"` // a Name
	// Formula times Scale is the value. Other formulas see it unscaled.
	Formula   string  `json:"formula"`
	Scale     float64 `json:"scale"`
	Threshold string  `json:"threshold,omitempty"`
	Unit      string  `json:"unit,omitempty"`
	// OfSlots marks a share of the pipeline's slots, rather than of cycles or uops.
	OfSlots bool `json:"of_slots,omitempty"`
	// Term marks a part of other formulas that is not reported itself.
	Term    bool     `json:"term,omitempty"`
	Groups  []string `json:"groups,omitempty"`
	Meaning string   `json:"meaning,omitempty"`
	// Locate names events to sample, to find the code behind the metric.
	Locate string `json:"locate,omitempty"`
}

// Percent is the unit of a share.
const Percent = "percent"

// Constants that formulas use. Duration is in seconds.
const (
	SMTOn          = "smt_on"
	ThreadsPerCore = "threads_per_core"
	CoreWide       = "core_wide"
	Packages       = "num_packages"
	CPUsOnline     = "num_cpus_online"
	TSCFrequency   = "system_tsc_freq"
	Duration       = "duration_time"
)

func (m *Model) metric(key string) *Metric {
	if m.byKey == nil {
		m.byKey = map[string]*Metric{}
		for i := range m.Metrics {
			m.byKey[m.Metrics[i].Key] = &m.Metrics[i]
		}
	}
	return m.byKey[key]
}

func (m *Model) formula(text string) (formula, error) {
	if f, parsed := m.formulas[text]; parsed {
		return f, nil
	}
	f, err := parseFormula(text)
	if err != nil {
		return nil, fmt.Errorf("its formula cannot be read: %w", err)
	}
	if m.formulas == nil {
		m.formulas = map[string]formula{}
	}
	m.formulas[text] = f
	return f, nil
}

// walk evaluates a metric and the metrics that it refers to, each once.
type walk struct {
	model *Model
	has   func(event string) bool
	// count gives an event's value. apart, if set, gives that of a reported metric in place of its formula.
	count func(event string) float64
	apart func(*Metric) float64

	values map[string]float64
	err    error
}

func (w *walk) of(metric *Metric) float64 {
	if value, seen := w.values[metric.Key]; seen {
		return value
	}
	if w.values == nil {
		w.values = map[string]float64{}
	}
	w.values[metric.Key] = math.NaN() // what a formula that refers to itself gets
	f, err := w.model.formula(metric.Formula)
	if err != nil {
		w.err = err
		return math.NaN()
	}
	w.values[metric.Key] = f(scope{has: w.has, value: func(key string) float64 {
		other := w.model.metric(key)
		switch constant, isConstant := w.model.Constants[key]; {
		case isConstant:
			return constant
		case other == nil || other == metric:
			return w.count(key)
		case w.apart != nil && !other.Term:
			return w.apart(other)
		}
		return w.of(other)
	}})
	return w.values[metric.Key]
}

// needs lists the events of a metric. With whole they include those of the
// reported metrics that it refers to, which are otherwise returned as parts.
func (m *Model) needs(metric *Metric, has func(string) bool, whole bool) (events []string, parts []*Metric, err error) {
	asked := map[string]bool{}
	w := walk{model: m, has: has, count: func(event string) float64 {
		asked[event] = true
		return math.NaN()
	}}
	if !whole {
		w.apart = func(part *Metric) float64 {
			parts = append(parts, part)
			return math.NaN()
		}
	}
	w.of(metric)
	return slices.Sorted(maps.Keys(asked)), parts, w.err
}

// Reduced is the model with just the given metrics and all that their formulas
// refer to. Those others are Terms, unless they are nodes of the tree.
func (m *Model) Reduced(wanted []*Metric) *Model {
	w := walk{model: m, has: m.hasEvent, count: func(string) float64 { return math.NaN() }}
	for _, metric := range wanted {
		w.of(metric)
	}
	reduced := &Model{ID: m.ID, Name: m.Name, Constants: maps.Clone(m.Constants), Caveat: m.Caveat, Events: m.Events, Counters: m.Counters}
	for i, metric := range m.Metrics {
		if _, used := w.values[metric.Key]; used {
			metric.Term = metric.Term || metric.Level == 0 && !slices.Contains(wanted, &m.Metrics[i])
			reduced.Metrics = append(reduced.Metrics, metric)
		}
	}
	return reduced
}

func (m *Model) hasEvent(key string) bool {
	_, known := m.Event(key)
	return known
}

// Select lists the reported metrics for which keep holds.
func (m *Model) Select(keep func(*Metric) bool) []*Metric {
	var kept []*Metric
	for i := range m.Metrics {
		if metric := &m.Metrics[i]; !metric.Term && keep(metric) {
			kept = append(kept, metric)
		}
	}
	return kept
}
