package analyze

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/branches"
	"github.com/perfrig/perfrig/analyze/internal/counters"
	"github.com/perfrig/perfrig/analyze/internal/frames"
	"github.com/perfrig/perfrig/analyze/internal/machine"
	"github.com/perfrig/perfrig/analyze/internal/outside"
	"github.com/perfrig/perfrig/analyze/internal/profile"
	"github.com/perfrig/perfrig/analyze/internal/simpler"
	"github.com/perfrig/perfrig/analyze/internal/timetrace"
	"github.com/perfrig/perfrig/analyze/internal/timing"
	"github.com/perfrig/perfrig/analyze/internal/topdown"
)

// analyzers lists them in the order of the report. Where two can read a file,
// the more specific one comes first and claims it.
func analyzers() []analyzer.Analyzer {
	return slices.Concat(
		timing.Analyzers(),
		counters.Analyzers(),
		topdown.Analyzers(),
		machine.Analyzers(),
		timetrace.Analyzers(),
		simpler.Analyzers(),
		frames.Analyzers(),
		outside.Analyzers(),
		branches.Analyzers(),
		profile.Analyzers(),
	)
}
