package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
)

const gateHeading = "Verdicts and limits"

// gate is the flags that judge a report, and turn it into an exit status.
type gate struct{ analyze.Comparison }

func addGateFlags(cmd *cobra.Command) *gate {
	g := addLimitFlags(cmd)
	addFlags(cmd, gateHeading, func(flags *pflag.FlagSet) {
		flags.StringVar(&g.Baseline, "baseline", "", "compare with this earlier `RUN`, in place of the first variant")
	})
	return g
}

// addLimitFlags is addGateFlags for a command that gets its baseline elsewhere.
func addLimitFlags(cmd *cobra.Command) *gate {
	g := &gate{}
	addFlags(cmd, gateHeading, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&g.Limits, "limit", nil,
			"exit 3 past this `LIMIT`: METRIC:max=2GiB, METRIC:min=60 or METRIC:worse_by=5%")
		flags.BoolVar(&g.FailOnRegression, "fail-on-regression", false,
			"exit 3 when time, peak RSS or a workload's own figure is over 10% worse")
		flags.BoolVar(&g.FailOnUnclear, "fail-on-unclear", false, "exit 3 when the data cannot decide a limit")
		flags.StringVar(&g.Tolerance, "tolerance", "1%",
			"count changes within this `PERCENT` as the same (default: 1%)")
		flags.StringSliceVar(&g.Ignore, "ignore", nil, "compare runs although this `FIELD` differs, such as kernel")
		flags.BoolVar(&g.Force, "force", false, "compare runs whatever differs")
	})
	return g
}

// asked reports whether a flag calls for the gate.
func (g *gate) asked() bool {
	return g.Baseline != "" || len(g.Limits) > 0 || g.FailOnRegression || g.FailOnUnclear
}

func (g *gate) options(options analyze.Options) analyze.Options {
	options.Comparison = g.Comparison
	return options
}

// status repeats the reasons on stderr, since in CI the report often goes to a file.
func (g *gate) status(r *report.Report) error { return statusOf(g.Gate(r)) }

func statusOf(found analyze.Gate) error {
	const most = 20
	for _, reason := range found.Reasons[:min(len(found.Reasons), most)] {
		say("perfrig: %s", reason)
	}
	if found.Status == analyze.Passed {
		return nil
	}
	return exitStatus(found.Status)
}
