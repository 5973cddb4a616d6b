package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/internal/units"
)

func (h *host) note(note rundir.Note) {
	if !slices.Contains(h.record.Notes, note) {
		h.record.Notes = append(h.record.Notes, note)
	}
}

// recheck reads the knobs in force again, and remembers any that was undone.
func (h *host) recheck() {
	if h.current != nil {
		keepUndone(h.current.result.Knobs, h.setup.Recheck())
	}
}

func keepUndone(outcomes, others []hostsetup.Outcome) {
	for i := range outcomes {
		for _, other := range others {
			if other.Name == outcomes[i].Name {
				outcomes[i].Undone = cmp.Or(outcomes[i].Undone, other.Undone)
			}
		}
	}
}

// readStanding looks at what others have set: host setup, or another run.
func (h *host) readStanding() {
	now, otherRun := h.setup.Standing()
	for _, earlier := range h.standing {
		if !slices.ContainsFunc(now, func(o hostsetup.Outcome) bool { return o.Name == earlier.Name && o.Effective == earlier.Effective }) {
			earlier.Undone = "perfrig host restore or setup was run meanwhile"
			now = append(now, earlier)
		}
	}
	keepUndone(now, h.standing)
	h.standing = now
	if otherRun != 0 {
		h.note(rundir.Note{
			Code: "host_tuned_by_another_run", Warning: true,
			Message: fmt.Sprintf("Another perfrig (pid %d) has tuned this host for its own run, and puts it back when that ends.", otherRun),
			Next:    "Run again when it has ended.",
		})
	}
}

// recordKnobs stores each knob as requested and as effective. The effective
// values also become facts, so that a comparison sees them.
func (h *host) recordKnobs() {
	var records []rundir.Knob
	add := func(o hostsetup.Outcome, series []string) {
		at := slices.IndexFunc(records, func(k rundir.Knob) bool {
			return k.Name == o.Name && k.Requested == o.Requested && k.Effective == o.Effective && k.Reason == o.Reason
		})
		if at < 0 {
			at, records = len(records), append(records, rundir.Knob{Name: o.Name, Requested: o.Requested, Effective: o.Effective, Reason: o.Reason})
		}
		records[at].Series, records[at].Undone = append(records[at].Series, series...), cmp.Or(records[at].Undone, o.Undone)
	}
	for _, t := range h.tunings {
		if t.result == nil {
			continue
		}
		for _, o := range h.standing {
			if !slices.ContainsFunc(t.result.Knobs, func(own hostsetup.Outcome) bool { return own.Name == o.Name }) {
				o.Reason = strings.TrimSuffix("from host setup; "+o.Reason, "; ")
				add(o, t.series)
			}
		}
		for _, o := range t.result.Knobs {
			add(o, t.series)
		}
	}
	for i := range records {
		if len(records[i].Series) == len(h.tuningOf) {
			records[i].Series = nil
		}
	}
	h.record.Knobs = records
	h.recordFacts()
}

func (h *host) recordFacts() {
	values := map[string][]string{}
	for _, knob := range h.record.Knobs {
		switch {
		case knob.Effective == "":
		case len(knob.Series) > 0:
			values[knob.Name] = append(values[knob.Name], knob.Effective+" for "+strings.Join(knob.Series, ", "))
		default:
			values[knob.Name] = append(values[knob.Name], knob.Effective)
		}
	}
	for name, all := range values {
		h.record.Fingerprint[rundir.FactKnobPrefix+name] = strings.Join(all, "; ")
	}
	// The fingerprint was read in perfrig's process, which is not confined.
	process := h.tunings[0].result.Process
	if len(h.tunings) == 1 && len(process.CPUs) > 0 {
		h.record.Fingerprint[rundir.FactCPUAffinity] = topology.Set(process.CPUs).String()
	}
	if len(h.tunings) == 1 && len(process.MemoryNodes) > 0 {
		h.record.Fingerprint[rundir.FactMemoryAffinity] = topology.Set(process.MemoryNodes).String()
	}
}

// describeHost gives the lines with which --dry-run shows the host's setup.
func (p *Plan) describeHost() []string {
	h, err := p.surveyHost()
	if err != nil {
		return []string{err.Error()}
	}
	defer h.setup.Close()
	var lines []string
	err = h.eachRequest(func(t *tuning) error {
		result, err := h.setup.Plan(t.request)
		if err != nil {
			return err
		}
		switch others := len(t.series) - 1; {
		case len(h.tunings) == 1:
		case others == 0:
			lines = append(lines, "for "+t.series[0]+":")
		default:
			lines = append(lines, fmt.Sprintf("for %s and %s:", t.series[0], units.Plural(others, "other")))
		}
		lines = append(lines, describeKnobs(result)...)
		return nil
	})
	if err != nil {
		lines = append(lines, err.Error())
	}
	return lines
}

func describeKnobs(result *hostsetup.Result) []string {
	var lines []string
	for _, knob := range result.Knobs {
		line := knob.Name + "=" + knob.Requested
		if knob.Effective != knob.Requested {
			line += ": " + cmp.Or(knob.Effective, "not set")
		}
		if knob.Reason != "" {
			line += " (" + knob.Reason + ")"
		}
		lines = append(lines, line)
		for _, write := range result.Writes {
			if write.Knob == knob.Name {
				lines = append(lines, fmt.Sprintf("  %s: %s -> %s", write.Path, cmp.Or(write.From, `""`), write.To))
			}
		}
	}
	return lines
}
