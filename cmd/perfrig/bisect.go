package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner"
)

func bisectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect RECIPE OLD..NEW [flags] [-- CMD ARG…]",
		Short: "Find the commit that changed a metric",
		Long: `Show that the two ends of a range of commits differ, find the commit that did
it, and confirm it against its parent. Each commit is built once, in a work
tree, so your checkout is left alone.`,
		Example: `  perfrig bisect bench.yaml v1.2..main
  perfrig bisect bench.yaml HEAD~40..HEAD --metric peak_rss --budget 20m
  perfrig bisect --resume`,
	}
	flags := addRunFlags(cmd)
	addSetFlag(cmd, &flags.set)
	addAnalyzerFlags(cmd)
	cmd.Flags().Lookup("budget").Usage = "end the search after this `DURATION`, builds included (default: 1h)"
	// The search decides the rounds and their order, and has no limits and no baseline.
	inapplicable := []string{
		"runs", "precision", "order", "history", "baseline", "limit", "fail-on-regression", "fail-on-unclear",
		"ignore", "force", "share", "sbatch",
	}
	for _, name := range inapplicable {
		_ = cmd.Flags().MarkHidden(name)
	}
	flags.bisect = &runner.Bisect{}
	var workloads []string
	var resume bool
	cmd.Flags().StringVar(&flags.bisect.Metric, "metric", "",
		"follow the metric with this `NAME` (default: the leading one)")
	cmd.Flags().StringArrayVar(&workloads, "workload", nil, "run only the workloads with this `NAME` or glob")
	cmd.Flags().StringVar(&flags.bisect.Variant, "variant", "", "measure the variant with this `NAME`")
	addFlags(cmd, runHeading, func(set *pflag.FlagSet) {
		set.BoolVar(&resume, "resume", false, "run only what an unfinished run lacks")
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, name := range inapplicable {
			if cmd.Flags().Changed(name) {
				return errors.New("bisect takes no --" + name)
			}
		}
		args, command := splitAtDash(cmd, args)
		if resume {
			return flags.resume(args, command)
		}
		if len(args) != 2 {
			return errors.New("name a recipe and a range of commits, as in: perfrig bisect bench.yaml v1.2..main")
		}
		recipe, err := recipes.Load(args[0], known())
		if err != nil {
			return err
		}
		flags.bisect.Range = args[1]
		return flags.run(recipe, recipes.Overrides{Command: command, Workloads: workloads})
	}
	return cmd
}
