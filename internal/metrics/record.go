package metrics

import (
	"time"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Files under rundir.CapturedDir.
const (
	RecordFile = "topdown.json" // a Record
	EnergyFile = "energy.json"  // an Energy
)

// Record is what the topdown capture stores: counts, with all that is needed to make sense of them.
type Record struct {
	// Spread executions count one group each. With Drill each goes a level deeper than the one before.
	Spread      bool                 `json:"spread,omitempty"`
	Drill       bool                 `json:"drill,omitempty"`
	Cores       []Core               `json:"cores,omitempty"`
	Unavailable []rundir.Unavailable `json:"unavailable,omitempty"`
}

// Core is the part of one kind of core.
type Core struct {
	PMU   string `json:"pmu,omitempty"` // on a host with several kinds
	Model *Model `json:"model"`
	// Planned is how many groups the metrics take. Part is the one that a spread execution counted, from 0.
	Planned int     `json:"planned"`
	Part    int     `json:"part,omitempty"`
	Groups  []Group `json:"groups,omitempty"`
	// Deeper names the nodes whose children a drill-down has yet to count.
	Deeper      []string             `json:"deeper,omitempty"`
	UserOnly    bool                 `json:"user_only,omitempty"`
	Unavailable []rundir.Unavailable `json:"unavailable,omitempty"`
}

// Group is the unscaled counts of events that ran together.
type Group struct {
	Enabled time.Duration     `json:"enabled"`
	Running time.Duration     `json:"running"`
	Counts  map[string]uint64 `json:"counts"`
}

// Scaled gives the counts of the groups that ran, as if each had run all the
// time. On one of several kinds of core the rest of the time was mostly spent
// elsewhere, so there they are scaled only to the group that ran longest.
func (c Core) Scaled() []Counts {
	var longest time.Duration
	for _, group := range c.Groups {
		longest = max(longest, group.Running)
	}
	var all []Counts
	for _, group := range c.Groups {
		whole, counts := group.Enabled, Counts{}
		if c.PMU != "" {
			whole = longest
		}
		for key, count := range group.Counts {
			counts[key] = float64(count) * float64(whole) / float64(group.Running)
		}
		if group.Running > 0 {
			all = append(all, counts)
		}
	}
	return all
}

// Energy is what the energy capture stores.
type Energy struct {
	Source   string        `json:"source,omitempty"` // perf or powercap
	Duration time.Duration `json:"duration"`
	// Joules are by domain (package, cores, dram, gpu, platform), summed over the packages.
	Joules      map[string]float64   `json:"joules,omitempty"`
	Unavailable []rundir.Unavailable `json:"unavailable,omitempty"`
}
