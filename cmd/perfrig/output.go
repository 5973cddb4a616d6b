package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/symbols"
)

// Rows of each table when --top is not given.
const (
	rowsToRead = 10  // text and Markdown
	rowsToKeep = 200 // JSON
)

// pipeWidth is the width of text that goes to no terminal.
const pipeWidth = 160

// output is the flags that shape a report. Every command that prints one has them.
type output struct {
	cmd    *cobra.Command
	format string
	top    int
	table  string
	quiet  bool
}

func addOutputFlags(cmd *cobra.Command) *output {
	o := &output{cmd: cmd}
	addFlags(cmd, "Report", func(flags *pflag.FlagSet) {
		flags.StringVar(&o.format, "format", "text",
			"write it in this `FORMAT`: "+strings.Join(catalog().Formats, ", "))
		flags.IntVar(&o.top, "top", 0, "show every table, with `N` rows each (0: all rows)")
		flags.StringVar(&o.table, "table", "", "show only the table with this `NAME`")
		addQuietFlag(flags, &o.quiet)
	})
	cmd.PreRunE = func(*cobra.Command, []string) error { return o.check() }
	return o
}

func addQuietFlag(flags *pflag.FlagSet, quiet *bool) {
	flags.BoolVarP(quiet, "quiet", "q", false, "show no progress, messages or live output")
}

// addAnalyzerFlags adds the flags that analyzers declare.
func addAnalyzerFlags(cmd *cobra.Command) {
	for _, flag := range catalog().Flags {
		addFlags(cmd, flag.Group, func(flags *pflag.FlagSet) {
			if flag.Value == "" {
				flags.Bool(flag.Name, false, flag.Help)
			} else {
				addTextFlag(flags, flag.Name, "", flag.Value, flag.Help)
			}
			_ = flags.SetAnnotation(flag.Name, analyzerNote, []string{flag.Group})
		})
	}
}

// analyzerFlags returns those that were given.
func analyzerFlags(cmd *cobra.Command) map[string]string {
	given := map[string]string{}
	for _, flag := range catalog().Flags {
		if f := cmd.Flags().Lookup(flag.Name); f != nil && f.Changed && (flag.Value != "" || f.Value.String() == "true") {
			given[flag.Name] = f.Value.String()
		}
	}
	return given
}

func (o *output) check() error {
	if !slices.Contains(catalog().Formats, o.format) {
		return fmt.Errorf("unknown --format %q%s", o.format, suggest.Hint(o.format, catalog().Formats))
	}
	if o.top < 0 {
		return errors.New("--top takes a number of rows, or 0 for all")
	}
	return checkSymbols(o.cmd)
}

// checkSymbols finds a mistyped path before a workload runs, and whatever the input turns out to be.
func checkSymbols(cmd *cobra.Command) error {
	if path, given := analyzerFlags(cmd)["symbols"]; given && path != "" {
		if err := symbols.CheckExtra(path); err != nil {
			return fmt.Errorf("--symbols: %w", err)
		}
	}
	return nil
}

func (o *output) rows() int {
	switch {
	case o.cmd.Flags().Changed("top"):
		return o.top
	case o.format == "csv":
		return 0
	case o.format == "text" || o.format == "markdown":
		return rowsToRead
	}
	return rowsToKeep
}

// options asks the analyzers for just what this output shows.
func (o *output) options() analyze.Options {
	return analyze.Options{
		Top: o.rows(), Charts: o.format == "html", Flags: analyzerFlags(o.cmd),
		Stdin: os.Stdin, Progress: fileProgress(o.quiet),
	}
}

// write prints the report on stdout.
func (o *output) write(r *report.Report) error {
	stdout := bufio.NewWriter(os.Stdout)
	top := o.rows()
	if o.format == "html" {
		top = o.top // unless it is given, the page has all the rows that fit
	}
	err := analyze.Write(stdout, r, analyze.Output{
		Format: o.format, Top: top, Table: o.table,
		Brief: !o.cmd.Flags().Changed("top") && o.table == "",
		Width: cmp.Or(terminalWidth(os.Stdout), pipeWidth), Color: inColor(os.Stdout),
	})
	return errors.Join(err, stdout.Flush())
}

// writeSection prints a report of one section, such as a listing.
func (o *output) writeSection(section report.Section) error {
	return o.write(&report.Report{Schema: report.Schema, Sections: []report.Section{section}})
}
