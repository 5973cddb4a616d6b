package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/analyze"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [PATH…]",
		Short: "Find when the figures of many commits changed",
		Long: `Show each metric over many commits, and the steps in it. A path is a file that
--history has written, a run, a pack or a folder of them, the data.js of
github-action-benchmark, or a CSV with a column named commit. The default is
./perfrig-runs.`,
		Example: `  perfrig history
  perfrig history perf.jsonl --fail-on-regression
  perfrig history data.js --format html > history.html`,
	}
	out := addOutputFlags(cmd)
	options := analyze.HistoryOptions{Stdin: os.Stdin}
	var gates bool
	cmd.Flags().StringArrayVar(&options.Metrics, "metric", nil,
		"look only at the metrics with this `NAME`, which may hold *")
	addFlags(cmd, gateHeading, func(flags *pflag.FlagSet) {
		flags.BoolVar(&gates, "fail-on-regression", false, "exit 3 while a step for the worse is in force")
		flags.StringVar(&options.Since, "since", "", "accept the steps up to this `COMMIT`")
		flags.StringArrayVar(&options.Higher, "higher", nil, "say that more is better of the metric with this `NAME`")
		flags.StringVar(&options.Tolerance, "tolerance", "1%",
			"count changes within this `PERCENT` as the same (default: 1%)")
		flags.StringSliceVar(&options.Ignore, "ignore", nil,
			"compare runs although this `FIELD` differs, such as kernel")
		flags.BoolVar(&options.Force, "force", false, "compare runs whatever differs")
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Top, options.Charts = out.rows(), out.format == "html"
		r, err := analyze.History(cmd.Context(), args, options)
		if err != nil {
			return err
		}
		if err := out.write(r); err != nil || !gates {
			return err
		}
		return statusOf(analyze.HistoryGate(r))
	}
	return cmd
}
