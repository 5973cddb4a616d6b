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
