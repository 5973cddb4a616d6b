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
all. For a metric that only a recipe or a vendor's file defines, name a run that
has it, or that file.`,
		Example: `  perfrig explain
  perfrig explain backend_bound
  perfrig explain tma_dram_bound latest
  perfrig explain DRAM_Bound perfmon/ICL/metrics/icelake_metrics.json`,
		Args: arguments(0, 2),
	}
	out := addOutputFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		args = append(args, "", "")
		r, err := analyze.Explain(args[0], analyze.ExplainOptions{Source: args[1]})
		if err != nil {
			return err
		}
		return out.write(r)
	}
	return cmd
}
