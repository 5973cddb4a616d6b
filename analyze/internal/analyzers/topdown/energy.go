package topdown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/metrics"
)

// energy reads what the energy capture stored.
type energy struct{}

// domain is a meter of RAPL.
type domain struct{ name, covers string }

var domains = []domain{
	{"package", "the whole CPU packages"}, {"cores", "all cores, a part of the packages"}, {"dram", "the memory"},
	{"gpu", "the built-in graphics, a part of the packages"}, {"platform", "the whole platform"},
}

func (d domain) joules() analyzer.Metric {
	return analyzer.Metric{
		Name: "energy_" + d.name, Unit: "J", Better: report.Lower, Primary: d.name == "package",
		Meaning: "Energy of " + d.covers + " during an execution, with all else that ran and the idle draw.",
	}
}

// watts has no direction: a faster program may draw more for less time.
func (d domain) watts() analyzer.Metric {
	return analyzer.Metric{
		Name: "power_" + d.name, Unit: "W", Formula: d.joules().Name + " / the time that was metered",
		Detail:  d.name != "package",
		Meaning: "Mean power of " + d.covers + " during an execution.",
	}
}

var (
	wholePackage = analyzer.Finding{Code: "whole_package", Level: report.Note, Prominence: report.InHeading}
	energyCoarse = analyzer.Warning("energy_coarse", "make it last a second or more")
)

func (energy) About() analyzer.About {
	about := analyzer.About{
		Name: "energy", Title: "Energy of the whole package", Place: report.General,
		Reads:    []string{analyzer.Captured(metrics.EnergyFile)},
		Findings: []analyzer.Finding{wholePackage, energyCoarse},
	}
	for _, d := range domains {
		about.Metrics = append(about.Metrics, d.joules(), d.watts())
	}
	return about
}

func (energy) Analyze(_ context.Context, subject *analyzer.Subject, _ analyzer.Options) ([]analyzer.Result, error) {
	var all []analyzer.Result
	var failures error
	for _, pass := range subject.Passes() {
		records, err := readRecords[metrics.Energy](pass)
		failures = errors.Join(failures, err)
		const message = "Energy is that of the whole package, with all else that ran: compare variants on a quiet host."
		note := wholePackage.Of(message, energyRange(records))
		for _, record := range records {
			result := energyResult(record.value)
			result.Execution = record.execution
			if len(result.Metrics) > 0 {
				result.Say(note)
			}
			all = append(all, result)
		}
	}
	return all, failures
}

func energyResult(record metrics.Energy) (result analyzer.Result) {
	const shortest = 20 * time.Millisecond // the meters advance about once a millisecond
	result.Unavailable = analyzer.Unavailable(record.Unavailable...)
	for _, d := range domains {
		switch joules, metered := record.Joules[d.name]; {
		case !metered:
		case joules <= 0 || record.Duration <= 0:
			result.Unavailable = append(result.Unavailable, report.Unavailable{
				Name: d.joules().Name, State: report.NotCounted,
				Reason: "the meter did not move, as in a virtual machine or a very short execution",
			})
		default:
			result.Measure(d.joules(), joules)
			result.Measure(d.watts(), joules/record.Duration.Seconds())
		}
	}
	if len(result.Metrics) > 0 && record.Duration < shortest {
		const message = "The execution is too short for the energy meters, which advance about once a millisecond."
		result.Say(energyCoarse.Of(message, ""))
	}
	return result
}

// energyRange gives the least and the most of the first meter that moved in several executions.
func energyRange(records []stored[metrics.Energy]) string {
	for _, d := range domains {
		var joules, watts []float64
		for _, record := range records {
			if used, took := record.value.Joules[d.name], record.value.Duration; used > 0 && took > 0 {
				joules = append(joules, used)
				watts = append(watts, used/took.Seconds())
			}
		}
		if len(joules) > 1 {
			return fmt.Sprintf("%s ranges from %.4g to %.4g J, at %.4g to %.4g W", d.joules().Name,
				slices.Min(joules), slices.Max(joules), slices.Min(watts), slices.Max(watts))
		}
	}
	return ""
}
