package perfevent

import (
	"errors"
	"slices"
)

// Group is events that the kernel runs together or not at all, leader first.
type Group struct {
	// Number is that of the group as it was asked for, from 1. Groups on
	// different PMUs may share it.
	Number int
	Events []Event
}

// Plan is what to open, and what is known to be out of reach before trying.
type Plan struct {
	Groups  []Group
	Refused []*Refusal
}

// Plan resolves groups of names. A lone event is a group of one.
func (h *Host) Plan(groups [][]string) (Plan, error) {
	var plan Plan
	for i, names := range groups {
		var events []Event
		for _, name := range names {
			resolved, err := h.Resolve(name)
			var refusal *Refusal
			if errors.As(err, &refusal) {
				plan.Refused = append(plan.Refused, refusal)
			} else if err != nil {
				return Plan{}, err
			}
			events = append(events, resolved...)
		}
		for _, together := range h.byPMU(events) {
			plan.Groups = append(plan.Groups, Group{Number: i + 1, Events: together})
		}
	}
	return plan, nil
}

// byPMU splits a group, as one cannot span PMUs. Software events never wait
// for a counter, so they are set apart too: within a group they would be
// multiplexed with it, or count on one kind of core alone.
func (h *Host) byPMU(events []Event) [][]Event {
	samePMU := func(a, b Event) bool {
		onCore := func(e Event) bool { return e.onCorePMU() || e.NeedsPMU() && h.isCoreType(e.Type) }
		return a.Core == b.Core && (a.Type == b.Type || onCore(a) && onCore(b))
	}
	var groups [][]Event
	for _, event := range events {
		at := slices.IndexFunc(groups, func(group []Event) bool { return samePMU(group[0], event) })
		if at < 0 || !event.NeedsPMU() {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], event)
	}
	return groups
}
