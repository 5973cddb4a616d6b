package main

import (
	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare BASELINE CANDIDATE",
		Short: "Compare two runs, build trees, profiles, traces or logs",
		Long: `Give every metric its change, an interval and a verdict, and show what moved.

Runs that were made under different conditions are not compared: the reasons are
listed and the exit status is 4. The candidate's limits apply, and one that is
exceeded gives 3. Runs made at different times can only show large changes; for
small ones, use variants in one recipe or perfrig bench.`,
		Example: `  perfrig compare latest~1 latest
  perfrig compare main-run pr-run --fail-on-regression --format markdown
  perfrig compare build-old/ build-new/
  perfrig compare fixed-run interleaved-run --order-effects`,
		Args: arguments(2, 2),
	}
	out := addOutputFlags(cmd)
	addAnalyzerFlags(cmd)
	gate := addLimitFlags(cmd)
	cmd.Flags().BoolVar(&gate.OrderEffects, "order-effects", false,
		"say whether order matters, from a fixed-order and an interleaved run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := analyze.Compare(cmd.Context(), args[0], args[1], gate.options(out.options()))
		if err != nil {
			return err
		}
		if err := out.write(r); err != nil {
			return err
		}
		return gate.status(r)
	}
	return cmd
}
