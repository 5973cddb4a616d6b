package analyze

import (
	"github.com/perfrig/perfrig/analyze/internal/host"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Host describes a machine outside any run, from its fingerprint and its
// present conditions.
func Host(facts, unreadable map[string]string, conditions map[string]float64) report.Section {
	return host.Show(&rundir.Host{Fingerprint: facts, Unreadable: unreadable, Before: conditions})
}

// Knob is what became of a host setting. Effective is empty if it was skipped.
type Knob struct{ Name, Requested, Effective, Reason string }

// HostSetup describes knobs that were set outside any run.
func HostSetup(knobs []Knob) report.Section {
	var records []rundir.Knob
	for _, k := range knobs {
		records = append(records, rundir.Knob{Name: k.Name, Requested: k.Requested, Effective: k.Effective, Reason: k.Reason})
	}
	return host.Setup(records)
}
