// Package host reports on the machines of a run.
package host

import (
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Sections gives a section for each host.
func Sections(*rundir.Run) []report.Section { return nil }
