package capture

import (
	"cmp"

	"github.com/perfrig/perfrig/capture/internal/fingerprint"
)

// Host is a machine as a workload sees it. The zero value is this one.
type Host struct {
	// Root holds its sys/ and proc/.
	Root string
	// Dir is the workload's folder, and by default the current one.
	Dir string
	// CPUs are the workload's, where they are not those of this process.
	CPUs []int
}

// Fingerprint returns facts by name, and for those that could not be read, the reason.
func (h Host) Fingerprint() (facts, unreadable map[string]string) {
	return fingerprint.Read(h.Root, cmp.Or(h.Dir, "."))
}

// Conditions reads what changes while a run goes on: load, steal time,
// throttling and the like.
func (h Host) Conditions() map[string]float64 { return fingerprint.Conditions(h.Root, h.CPUs) }
