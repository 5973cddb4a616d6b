package metrics

import (
	"cmp"
	"slices"
	"strings"
)

// Plan packs the events of metrics into groups that fit the PMU, each formula's
// in one where they fit. watchdog says that the NMI watchdog holds the cycle
// counter. Metrics with an event that the model lacks are left out.
func (m *Model) Plan(wanted []*Metric, watchdog bool) [][]string {
	p := packing{model: m, watchdog: watchdog, placed: map[string]bool{}}
	sizes := map[*Metric]int{}
	for _, metric := range wanted {
		events, _, _ := m.needs(metric, m.hasEvent, true)
		sizes[metric] = len(events)
	}
	// The largest formulas of a level go first, so that the smaller find their events in place.
	depth := func(metric *Metric) int { return cmp.Or(metric.Level, 100) }
	for _, metric := range slices.SortedStableFunc(slices.Values(wanted), func(a, b *Metric) int {
		return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(sizes[b], sizes[a]))
	}) {
		p.place(metric)
	}
	return p.groups
}

type packing struct {
	model    *Model
	watchdog bool
	groups   [][]string
	placed   map[string]bool
}

func (p *packing) place(metric *Metric) {
	events, _, err := p.model.needs(metric, p.model.hasEvent, true)
	events = slices.DeleteFunc(events, func(key string) bool { return key == Duration })
	if p.placed[metric.Key] || err != nil || slices.ContainsFunc(events, func(key string) bool { return !p.model.hasEvent(key) }) {
		return
	}
	p.placed[metric.Key] = true
	if p.add(events) {
		return
	}
	own, parts, _ := p.model.needs(metric, p.model.hasEvent, false)
	own = slices.DeleteFunc(own, func(key string) bool { return key == Duration })
	for _, part := range parts {
		p.place(part)
	}
	if !p.add(own) {
		for _, event := range own {
			p.add([]string{event})
		}
	}
}

// add puts events into the group that they make the least larger, or into a new one.
func (p *packing) add(events []string) (fitted bool) {
	if len(events) == 0 {
		return true
	}
	best, growth := -1, 0
	for i, group := range p.groups {
		if joined := p.join(group, events); p.fits(joined) && (best < 0 || len(joined)-len(group) < growth) {
			best, growth = i, len(joined)-len(group)
		}
	}
	switch alone := p.join(nil, events); {
	case best >= 0:
		p.groups[best] = p.join(p.groups[best], events)
	case p.fits(alone):
		p.groups = append(p.groups, alone)
	default:
		return false
	}
	return true
}

// join puts slots first, as the kernel gives the topdown-* events only under that leader.
func (p *packing) join(group, events []string) []string {
	joined := slices.Concat(group, events)
	slices.Sort(joined)
	joined = slices.Compact(joined)
	if !slices.ContainsFunc(joined, func(key string) bool { return p.model.Events[key].Alias != "" }) {
		return joined
	}
	return append([]string{slotsKey}, slices.DeleteFunc(joined, func(key string) bool { return key == slotsKey })...)
}

func (p *packing) fits(group []string) bool {
	const lowCounters = 4
	general, low, registers := 0, 0, map[string]int{}
	if p.watchdog && !p.model.Events[cyclesKey].Fixed {
		general++
	}
	for _, key := range group {
		event, _ := p.model.Event(key)
		if !event.Fixed || key == cyclesKey && p.watchdog {
			general++
		}
		if event.Low {
			low++
		}
		if event.MSR != "" {
			if registers[event.MSR]++; registers[event.MSR] > 1+strings.Count(event.MSR, ",") {
				return false
			}
		}
	}
	return general <= p.model.Counters && low <= lowCounters
}
