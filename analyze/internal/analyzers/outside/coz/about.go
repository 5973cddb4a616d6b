package coz

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/coz"
	"github.com/perfrig/perfrig/analyze/report"
)

// About describes the analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: "causal", Title: "Causal profile", Reads: []string{coz.Format},
		Metrics: []analyzer.Metric{experimentCount, bestGain, throughput, latency},
		Tables:  []analyzer.Table{lineTable},
		Findings: []analyzer.Finding{
			bestLine, tooFewExperiments, nothingGains, contention, emptyProfile, denied, linesSkipped,
		},
	}
}

var (
	experimentCount = analyzer.Count("causal_experiments",
		"Experiments that coz recorded, in all executions of the pass.")
	bestGain = analyzer.Share("causal_speedup",
		"The share of the program's time that the best line would save, if that line took half its time.")
	throughput = analyzer.Metric{
		Name: "causal_throughput", Unit: "/s", Better: report.Higher,
		Meaning: "Visits to a progress point in a second, in the experiments that sped nothing up.",
	}
	latency = analyzer.Metric{
		Name: "causal_latency", Unit: report.Nanoseconds, Better: report.Lower,
		Meaning: "Mean time from COZ_BEGIN to COZ_END, in the experiments that sped nothing up.",
		Formula: "in flight / arrival rate",
	}
)

var lineTable = analyzer.Table{
	Name: "causal_lines", Title: "Program speed-up if a line took half its time", Key: []string{"line"},
	Columns: []report.Column{
		column.Text("line"), column.Share("gain"), column.Share("gain_low"), column.Share("gain_high"),
		column.Count("experiments"), column.Detail(column.Count("used")), column.Text("verdict"),
	},
}

var (
	bestLine = analyzer.Advice("causal_best_line", lineTable,
		"work on that line first; its curve on the page shows where the gain ends")
	tooFewExperiments = analyzer.Warning("causal_too_few",
		"an experiment takes half a second or more: "+
			"raise runs of the pass, run longer, or narrow the capture's sources").In(lineTable)
	nothingGains = analyzer.Note("causal_no_gain",
		"the time may go to waiting, or to code outside the capture's sources and binaries").In(lineTable)
	contention   = analyzer.Note("causal_contention", "").In(lineTable)
	emptyProfile = analyzer.Warning("causal_empty",
		"build with -gdwarf-3 -gno-variable-location-views, which Debian's coz needs to find source lines; "+
			"put COZ_PROGRESS in the program and link it with -Wl,--no-as-needed -ldl; let it run for some seconds")
	denied       = analyzer.Warning("causal_denied", "sudo sysctl kernel.perf_event_paranoid=1")
	linesSkipped = analyzer.Warning("causal_lines_skipped", "")
)
