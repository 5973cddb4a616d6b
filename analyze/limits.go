package analyze

import (
	"encoding/json"
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/compare"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Check finds before a run what would make its gate fail with bad usage after
// it: a missing baseline, or a limit that can never be decided. The recipe is
// the JSON that run.json holds under "recipe".
//
// It replaces a Baseline such as latest with that run's folder, since the new
// run is about to become the latest.
func (c *Comparison) Check(recipe []byte) error {
	settings, err := c.settings(false)
	if err != nil {
		return err
	}
	if c.Baseline != "" {
		if c.Baseline, err = rundir.Locate(c.Baseline); err != nil {
			return fmt.Errorf("--baseline: %w", err)
		}
		if !rundir.IsRun(c.Baseline) {
			return fmt.Errorf("--baseline %s: no such run; perfrig runs list shows them", c.Baseline)
		}
		if _, err := rundir.ReadManifest(c.Baseline); err != nil {
			return err
		}
	}
	var planned resolved.Recipe
	if err := json.Unmarshal(recipe, &planned); err != nil {
		return err
	}
	return compare.CheckLimits(&planned, c.Baseline != "", settings)
}

// Gate is what in a report should stop a CI job, each as a list of messages.
type Gate struct {
	Limits int // how many were checked

	Invalid       []string // limits on an absent metric, or with no baseline
	Unmeasured    []string // limits on a workload that failed
	NotComparable []string
	Exceeded      []string
	Unclear       []string // limits that the data cannot decide
}

// GateOf reads the gate from a report of Paths or Compare.
func GateOf(r *report.Report) Gate {
	var gate Gate
	lists := map[string]*[]string{
		compare.LimitInvalid: &gate.Invalid, compare.LimitUnmeasured: &gate.Unmeasured, compare.NotComparable: &gate.NotComparable,
		compare.LimitExceeded: &gate.Exceeded, compare.LimitUnclear: &gate.Unclear,
	}
	for _, section := range r.Sections {
		if section.Analyzer == compare.LimitsName {
			for _, table := range section.Tables {
				gate.Limits += len(table.Rows) + table.Omitted
			}
		}
		for _, finding := range section.Findings {
			if list := lists[finding.Code]; list != nil {
				*list = append(*list, finding.Message)
			}
		}
	}
	return gate
}
