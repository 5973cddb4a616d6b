package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// guardArguments start hostGuardCommand.
func guardArguments() []string { return []string{"host", "guard", "--"} }

func hostGuardCommand() *cobra.Command {
	return &cobra.Command{
		Use: "guard ROOT", Hidden: true, Args: arguments(1, 1),
		PersistentPreRunE: func(*cobra.Command, []string) error { return nil }, // its owner holds the host
		RunE:              func(_ *cobra.Command, args []string) error { return hostsetup.Guard(args[0]) },
	}
}

func hostSetupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup [stable] [KNOB=VALUE…]",
		Short: "Tune this machine until host restore",
		Long: `Tune this machine until perfrig host restore, or the next boot. With no knob,
the preset stable is applied. The value keep exempts a knob from the preset.

` + knobsHelp(),
		Example: `  sudo perfrig host setup
  sudo perfrig host setup frequency=fixed smt=off
  perfrig host setup stable smt=keep --dry-run`,
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "show each write; change nothing")
	return hostSubcommand(cmd, func(root string, args []string) (report.Section, error) {
		request, err := knobArguments(args)
		if err != nil {
			return report.Section{}, err
		}
		host, err := hostsetup.Open(root, guardArguments()...)
		if err != nil {
			return report.Section{}, err
		}
		carryOut := host.Apply
		if *dryRun {
			carryOut = host.Plan
		}
		result, err := carryOut(request)
		if err == nil {
			if err = cmd.Context().Err(); err == nil { // after Ctrl-C nothing stays
				err = host.Keep()
			}
		}
		if err := errors.Join(err, host.Close()); err != nil {
			return report.Section{}, err
		}
		return setupSection(result, *dryRun)
	})
}

func knobsHelp() string {
	var text strings.Builder
	for _, knob := range hostsetup.Knobs() {
		if knob.PerRun {
			knob.Help += " (runs only)"
		}
		writeEntry(&text, knob.Name+"="+strings.Join(knob.Values, "|"), knob.Help, flagColumn)
	}
	return text.String()
}

func knobArguments(args []string) (hostsetup.Request, error) {
	if len(args) == 0 {
		args = []string{"stable"}
	}
	var request hostsetup.Request
	for _, arg := range args {
		name, value, found := strings.Cut(arg, "=")
		if arg == "stable" {
			name, value = "preset", arg
		} else if !found {
			return request, fmt.Errorf("host setup takes KNOB=VALUE or stable, not %q", arg)
		}
		request.Settings = append(request.Settings, hostsetup.Setting{Name: name, Value: value})
	}
	return request, nil
}

func setupSection(result *hostsetup.Result, dryRun bool) (report.Section, error) {
	var knobs []rundir.Knob
	for _, k := range result.Knobs {
		knobs = append(knobs, rundir.Knob{Name: k.Name, Requested: k.Requested, Effective: k.Effective, Reason: k.Reason})
	}
	section, err := hostSection(rundir.Host{Knobs: knobs})
	section.Tables = append(section.Tables, writesTable(result.Writes, dryRun))
	switch writes := units.Plural(len(result.Writes), "setting"); {
	case len(result.Writes) == 0:
		section.Title = "Host: nothing to write"
	case dryRun:
		section.Title = "Host: would write " + writes
	default:
		section.Title = "Host: wrote " + writes + "; perfrig host restore puts back what was there"
	}
	return section, err
}

func writesTable(writes []hostsetup.Write, dryRun bool) report.Table {
	table := report.Table{
		Name: "writes", Title: "Writes", Whole: true, Detail: !dryRun || len(writes) == 0,
		Columns: []report.Column{{Name: "knob", Detail: true}, {Name: "path"}, {Name: "from"}, {Name: "to"}},
	}
	for _, write := range writes {
		table.Rows = append(table.Rows, report.Row{"knob": write.Knob, "path": write.Path, "from": write.From, "to": write.To})
	}
	return table
}

func hostRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Put back every setting that perfrig changed",
		Example: `  sudo perfrig host restore
  perfrig host restore --dry-run`,
		Args: arguments(0, 0),
		// What a dead perfrig left is this command's own work, and belongs in its report.
		PersistentPreRunE: func(*cobra.Command, []string) error { return nil },
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "show each write; change nothing")
	return hostSubcommand(cmd, func(root string, _ []string) (report.Section, error) {
		host, err := hostsetup.Open(root, guardArguments()...)
		if err != nil {
			return report.Section{}, err
		}
		writes, err := host.Restore(*dryRun)
		if err := errors.Join(err, host.Close()); err != nil {
			return report.Section{}, err
		}
		title := map[bool]string{false: "Host: restored ", true: "Host: would restore "}[*dryRun] + units.Plural(len(writes), "setting")
		if len(writes) == 0 {
			title = "Host: nothing to restore"
		}
		return report.Section{Analyzer: "host", Title: title, Tables: []report.Table{writesTable(writes, *dryRun)}}, nil
	})
}
