package main

import (
	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze"
)

func analyzeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "analyze [PATH…]",
		Short: "Explain a run, a build tree, a log or a trace",
		Long: `Explain a run, or files that were recorded elsewhere. Files are recognised by
their content, and may be compressed with gzip or zstd. The path - is standard
input. With no path, the latest run under ./perfrig-runs is analyzed.

A run's limits are shown. They decide the exit status only together with --limit,
--baseline, --fail-on-regression or --fail-on-unclear.`,
		Example: `  perfrig analyze
  perfrig analyze latest~1 --format html > report.html
  perfrig analyze build/ --top 30`,
	}
	out := addOutputFlags(cmd)
	addAnalyzerFlags(cmd)
	gate := addGateFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{"latest"}
		}
		r, err := analyze.Paths(cmd.Context(), paths, gate.options(out.options()))
		if err != nil {
			return err
		}
		if err := out.write(r); err != nil || !gate.asked() {
			return err
		}
		return gate.status(r)
	}
	return cmd
}
