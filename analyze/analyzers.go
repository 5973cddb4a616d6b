package analyze

import (
	"slices"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/branches"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/counters"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/device"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/host"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/machine"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/memory"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/outside"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/profile"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/telemetry"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/timetrace"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/timing"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/topdown"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/wall"
	"github.com/perfrig/perfrig/analyze/internal/explain"
	"github.com/perfrig/perfrig/analyze/internal/judge/advice"
	"github.com/perfrig/perfrig/analyze/internal/judge/bisect"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/judge/history"
	"github.com/perfrig/perfrig/internal/lists"
)

// family is the analyzers of one field. Their flags share its heading in the help.
type family struct {
	heading   string
	analyzers []analyzer.Analyzer
}

// families lists the analyzers in the order of the report, within each report.Place.
func families() []family {
	return []family{
		{"Times", timing.Analyzers()},
		{"Memory", memory.Analyzers()},
		{"Counters", counters.Analyzers()},
		{"perf stat output", topdown.Analyzers()},
		{"Built-in workloads", machine.Analyzers()},
		{"Build time", timetrace.Analyzers()},
		{"simpler", simpler.Analyzers()},
		{"Devices", device.Analyzers()},
		{"Devices", []analyzer.Analyzer{telemetry.Analyzer{}}},
		{"Traces and frames", frames.Analyzers()},
		{"Other tools", outside.Analyzers()},
		{"Profiles", branches.Analyzers()},
		{"Profiles", profile.Analyzers()},
		{"Profiles", []analyzer.Analyzer{wall.Analyzer{}}},
	}
}

func analyzers() []analyzer.Analyzer {
	var all []analyzer.Analyzer
	for _, f := range families() {
		all = append(all, f.analyzers...)
	}
	return all
}

func (o Options) analyzers() []analyzer.Analyzer {
	if o.standIns != nil {
		return o.standIns
	}
	return analyzers()
}

// abouts are the analyzers' declarations, in their order. They are made once, as a run asks for them many times.
var abouts = sync.OnceValue(func() []analyzer.About { return lists.Map(analyzers(), analyzer.Analyzer.About) })

// declarations are those of the analyzers, and of all else that makes a section.
func declarations() []analyzer.About {
	others := []analyzer.About{
		timing.StateAbout(), host.About(), advice.About(), explain.About(), inputAbout(), history.About(), bisect.About(),
	}
	return slices.Concat(abouts(), others, compare.Abouts())
}
