package main

import (
	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [METRIC [RUN | VENDOR-FILE]]",
		Short: "Give the meaning, formula and threshold of a metric",
		Long: `Give the meaning, formula and threshold of a metric, or with no name list them
all. For a metric that only a vendor's file defines, name that file, or a run
that used it.`,
		Example: `  perfrig explain
  perfrig explain backend_bound
  perfrig explain tma_dram_bound latest
  perfrig explain DRAM_Bound perfmon/ICL/metrics/icelake_metrics.json`,
		Args: arguments(0, 2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return analyze.MetricNames(), cobra.ShellCompDirectiveNoFileComp
		},
	}
	out := addOutputFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return out.writeSection(analyze.Metrics())
		}
		args = append(args, "")
		section, err := analyze.Explain(args[0], args[1])
		if err != nil {
			return err
		}
		return out.writeSection(section)
	}
	return cmd
}
