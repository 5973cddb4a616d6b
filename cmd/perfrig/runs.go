package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

func runsCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "runs",
		Short:   "List, pack and prune the runs under ./perfrig-runs",
		Example: "  perfrig runs list\n  perfrig runs prune --keep 10",
	}, runsListCommand(), runsPackCommand(), runsPruneCommand())
}

func runsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the runs, newest first",
		Example: "  perfrig runs list\n  perfrig runs list --format json",
		Args:    arguments(0, 0),
	}
	out := addOutputFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		entries, err := rundir.List(rundir.DefaultRoot)
		if err != nil {
			return err
		}
		if len(entries) == 0 && !out.quiet {
			say("no runs under ./%s yet", rundir.DefaultRoot)
		}
		return out.writeSection(report.Section{Analyzer: "runs", Title: "Runs", Tables: []report.Table{runsTable(entries)}})
	}
	return cmd
}

func runsTable(entries []rundir.Entry) report.Table {
	table := report.Table{
		Name: "runs", Key: []string{"folder"}, Whole: true,
		Columns: []report.Column{
			{Name: "run"}, {Name: "folder"}, {Name: "recipe", Detail: true}, {Name: "started", Detail: true}, {Name: "status"},
			{Name: "executions", Unit: report.Count, Detail: true}, {Name: "size", Unit: report.Bytes},
		},
	}
	for back, entry := range entries {
		row := report.Row{
			"run": "latest", "folder": entry.Dir, "started": entry.Started.UTC().Format(time.RFC3339),
			"status": entry.State(), "executions": entry.Executions(), "size": entry.Size(),
		}
		if back > 0 {
			row["run"] = fmt.Sprintf("latest~%d", back)
		}
		if entry.Manifest != nil {
			row["recipe"] = entry.Manifest.Recipe.Name
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func runsPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prune --keep N",
		Short:   "Delete all but the newest runs",
		Long:    "Delete all but the newest runs. A run that is still going, and anything that is no run, stays.",
		Example: "  perfrig runs prune --keep 10 --dry-run",
		Args:    arguments(0, 0),
	}
	keep := cmd.Flags().Int("keep", 0, "keep the newest `N` runs")
	dryRun := cmd.Flags().Bool("dry-run", false, "name the runs that would go; delete nothing")
	quiet := cmd.Flags().BoolP("quiet", "q", false, "no messages")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("keep") || *keep < 0 {
			return errors.New("say how many runs to keep, as in --keep 10")
		}
		entries, err := rundir.List(rundir.DefaultRoot)
		for _, entry := range entries[min(*keep, len(entries)):] {
			verb, size := "would delete", entry.Size()
			if rundir.IsActive(entry.Dir) {
				verb = "kept, as it is still going:"
			} else if !*dryRun {
				if removeErr := entry.Remove(); removeErr != nil {
					err = errors.Join(err, removeErr)
					continue
				}
				verb = "deleted"
			}
			if !*quiet {
				fmt.Printf("%s %s (%s)\n", verb, entry.Dir, units.Bytes(size))
			}
		}
		return err
	}
	return cmd
}
