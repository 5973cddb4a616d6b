package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/suggest"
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
	formats := analyze.ExportFormats()
	format := cmd.Flags().String("to", "", "write this `FORMAT`: "+strings.Join(formats, ", "))
	choice := cmd.Flags().String("chart", "", "of several charts, take the one with this number or `NAME` (default: the first)")
	quiet := new(bool)
	addQuietFlag(cmd.Flags(), quiet)
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	addAnalyzerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch {
		case *format == "":
			return fmt.Errorf("export needs --to, with one of %s", strings.Join(formats, ", "))
		case !slices.Contains(formats, *format):
			return fmt.Errorf("unknown --to %q%s", *format, suggest.Hint(*format, formats))
		case len(paths) == 0:
			paths = []string{"latest"}
		}
		r, err := analyze.Paths(cmd.Context(), paths, analyze.Options{
			Top: rowsToRead, Export: *format, Flags: analyzerFlags(cmd), Stdin: os.Stdin, Progress: fileProgress(*quiet),
		})
		if err != nil {
			return err
		}
		if !*quiet {
			sayWarnings(r)
		}
		note, err := exportToStdout(r, *format, *choice)
		if err != nil {
			return fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
		}
		if note != "" && !*quiet {
			say("%s", note)
		}
		return nil
	}
	return cmd
}

// sayWarnings matters because an export has no place for them, and a skipped
// file or a cut-off trace is missing from it too.
func sayWarnings(r *report.Report) {
	const most = 5
	var warnings []string
	for _, section := range r.Sections {
		for _, finding := range section.Findings {
			if finding.Level == report.Warning && !slices.Contains(warnings, finding.Message) {
				warnings = append(warnings, finding.Message)
			}
		}
	}
	for _, warning := range warnings[:min(most, len(warnings))] {
		say("warning: %s", warning)
	}
	if len(warnings) > most {
		say("perfrig analyze shows all %d warnings", len(warnings))
	}
}

func exportToStdout(r *report.Report, format, choice string) (note string, err error) {
	var destination io.Writer = os.Stdout
	if isTerminal(os.Stdout) {
		destination = textOnly{os.Stdout}
	}
	stdout := bufio.NewWriterSize(destination, 1<<16)
	if note, err = analyze.Export(stdout, r, format, choice); err != nil {
		return "", err
	}
	return note, stdout.Flush()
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
