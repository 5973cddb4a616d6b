package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Setup describes knobs that were set outside any run.
func Setup(knobs []rundir.Knob) report.Section {
	return About().Section(knobFindings(knobs), settings(knobs))
}

// settings shows each knob as requested and as effective.
func settings(knobs []rundir.Knob) report.Table {
	return knobTable.Of(lists.Map(knobs, func(knob rundir.Knob) report.Row {
		return analyzer.Sparse(report.Row{
			"knob": knob.Name, "requested": knob.Requested, "effective": knob.Effective, "reason": knob.Reason,
			"series": strings.Join(knob.Series, "; "),
		})
	})...)
}

func knobFindings(knobs []rundir.Knob) []report.Finding {
	var findings []report.Finding
	var skipped []string
	for _, knob := range knobs {
		if knob.Effective == "" && !slices.Contains(skipped, knob.Name) {
			skipped = append(skipped, knob.Name)
		}
		if knob.Undone != "" {
			message := fmt.Sprintf("%s=%s did not hold for the whole run.", knob.Name, knob.Requested)
			findings = append(findings, knobUndone.Of(message, knob.Undone))
		}
	}
	if len(skipped) > 0 {
		findings = append(findings, knobSkipped.Of("Not set on this host: "+strings.Join(skipped, ", ")+".", ""))
	}
	return findings
}
