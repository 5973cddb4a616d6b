package metrics

import (
	"maps"
	"math"
	"slices"

	"github.com/perfrig/perfrig/internal/units"
)

// Counts are those of events that ran together, by key, scaled to the whole time.
type Counts map[string]float64

func (c Counts) holds(events []string) bool {
	return !slices.ContainsFunc(events, func(event string) bool { _, counted := c[event]; return !counted })
}

// Value is a metric worked out.
type Value struct {
	Metric
	Value float64
	// Missing says why there is no value. Uncounted is true if events are the reason.
	Missing   string
	Uncounted bool
	// Invalid says why the value cannot be true.
	Invalid string
	// Split marks a value from events that did not all run together.
	Split bool
	// Flagged is past its threshold. The Bottleneck ends the path of the largest flagged nodes.
	Flagged, Bottleneck bool
	// Events are those that went into it.
	Events []string
}

// Usable reports whether the value may be shown as a metric.
func (v Value) Usable() bool { return v.Missing == "" && v.Invalid == "" }

// Evaluate works out every reported metric, each from the first group that has
// all its events. Where none has, each part of the formula takes its own group.
func (m *Model) Evaluate(groups []Counts) []Value {
	e := evaluation{model: m, groups: groups, pooled: Counts{}, done: map[string]Value{}}
	for _, group := range slices.Backward(groups) {
		maps.Copy(e.pooled, group)
	}
	var values []Value
	for _, metric := range m.Select(func(*Metric) bool { return true }) {
		value := e.of(metric)
		value.Value *= metric.Scale
		values = append(values, value)
	}
	m.Flag(values)
	Judge(values)
	return values
}

type evaluation struct {
	model  *Model
	groups []Counts
	pooled Counts
	done   map[string]Value // unscaled
}

func (e *evaluation) has(event string) bool { return e.pooled.holds([]string{event}) }

func (e *evaluation) of(metric *Metric) Value {
	if value, done := e.done[metric.Key]; done {
		return value
	}
	value := Value{Metric: *metric, Value: math.NaN()}
	e.done[metric.Key] = value // ends a circle of references
	events, _, err := e.model.needs(metric, e.has, true)
	switch lacking := slices.DeleteFunc(slices.Clone(events), e.has); {
	case err != nil:
		value.Missing = err.Error()
	case len(lacking) > 0:
		value.Missing, value.Uncounted = "it needs "+units.List(lacking, 4), true
	default:
		value.Events = events
		if value.Value, value.Split = e.compute(metric, events); math.IsNaN(value.Value) || math.IsInf(value.Value, 0) {
			value.Missing = "its formula divides by a count of 0"
		}
	}
	e.done[metric.Key] = value
	return value
}

func (e *evaluation) compute(metric *Metric, events []string) (value float64, split bool) {
	counts, together := e.groupOf(events)
	w := walk{model: e.model, has: e.has, count: func(event string) float64 { return counts[event] }}
	if !together {
		own, _, _ := e.model.needs(metric, e.has, false)
		counts, _ = e.groupOf(own)
		w.apart = func(part *Metric) float64 { return e.of(part).Value }
	}
	return w.of(metric), !together
}

func (e *evaluation) groupOf(events []string) (counts Counts, together bool) {
	for _, group := range e.groups {
		if group.holds(events) {
			return group, true
		}
	}
	return e.pooled, false
}

// Flag applies the model's thresholds to values that bear its metrics' names.
// A threshold that depends on a missing value does not hold.
func (m *Model) Flag(values []Value) {
	byName := map[string]Value{}
	for _, value := range values {
		byName[value.Name] = value
	}
	known := scope{has: func(string) bool { return false }, value: func(key string) float64 {
		if metric := m.metric(key); metric != nil {
			if value, found := byName[metric.Name]; found && value.Missing == "" {
				return value.Value / metric.Scale
			}
		}
		if constant, found := m.Constants[key]; found {
			return constant
		}
		return math.NaN()
	}}
	for _, metric := range m.Select(func(metric *Metric) bool { return metric.Threshold != "" }) {
		at := slices.IndexFunc(values, func(v Value) bool { return v.Name == metric.Name })
		if f, err := m.formula(metric.Threshold); err == nil && at >= 0 {
			values[at].Flagged = f(known) > 0
		}
	}
}
