package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --to FORMAT [PATH…]",
		Short: "Write stacks, a timeline or a graph for another viewer",
		Long: `Write one chart of a run or of other files to standard output. The paths are
those that analyze takes; with none, it is the latest run.

  folded       collapsed stacks, for speedscope and flamegraph.pl
  pprof        the same stacks, for go tool pprof
  flamegraph   the same stacks, as an SVG that zooms and searches
  perfetto     a timeline, for Perfetto and chrome://tracing
  dot          a dependency graph, for Graphviz
  text, npy    one tensor of a simpler args dump, for reading or for NumPy
  npz          its tensors together, for NumPy`,
		Example: `  perfrig export --to flamegraph build/ > build.svg
  perfrig export --to perfetto latest > trace.json
  perfrig export --to pprof --chart 2 latest > profile.pb.gz`,
	}
	var options analyze.ExportOptions
	var quiet bool
	cmd.Flags().StringVar(&options.To, "to", "", "write this `FORMAT`: "+strings.Join(catalog().Exports, ", "))
	cmd.Flags().StringVar(&options.Chart, "chart", "",
		"of several charts, take the one with this number or `NAME` (default: the first)")
	addQuietFlag(cmd.Flags(), &quiet)
	addAnalyzerFlags(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error { return checkSymbols(cmd) }
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options.Flags, options.Stdin, options.Progress = analyzerFlags(cmd), os.Stdin, fileProgress(quiet)
		if !quiet {
			options.Message = sayText
		}
		var stdout io.Writer = os.Stdout
		if isTerminal(os.Stdout) {
			stdout = textOnly{os.Stdout}
		}
		return analyze.Export(cmd.Context(), stdout, orLatest(paths), options)
	}
	return cmd
}

// textOnly keeps binary data from a terminal. It judges by content, so that it
// also holds for the formats that analyzers add.
type textOnly struct{ terminal io.Writer }

func (t textOnly) Write(data []byte) (int, error) {
	if bytes.ContainsAny(data, "\x00\x1b") {
		return 0, errors.New("this export is binary; send it to a file or a pipe, as in > FILE")
	}
	return t.terminal.Write(data)
}
