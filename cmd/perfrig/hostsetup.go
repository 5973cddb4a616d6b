package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/cmd/perfrig/internal/sections"
	"github.com/perfrig/perfrig/hostsetup"
)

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
		settings, err := knobSettings("host setup", args)
		if err != nil {
			return report.Section{}, err
		}
		if len(settings) == 0 {
			settings = []hostsetup.Setting{stable()}
		}
		result, err := hostsetup.Setup(cmd.Context(), settings, hostsetup.Options{Root: root, DryRun: *dryRun})
		if err != nil {
			return report.Section{}, err
		}
		return sections.Setup(result, *dryRun)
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

func stable() hostsetup.Setting { return hostsetup.Setting{Name: "preset", Value: "stable"} }

// knobSettings reads the words that were given to taker.
func knobSettings(taker string, words []string) ([]hostsetup.Setting, error) {
	var settings []hostsetup.Setting
	for _, word := range words {
		switch name, value, found := strings.Cut(word, "="); {
		case found:
			settings = append(settings, hostsetup.Setting{Name: name, Value: value})
		case word == stable().Value:
			settings = append(settings, stable())
		default:
			return nil, fmt.Errorf("%s takes KNOB=VALUE or stable, not %q", taker, word)
		}
	}
	return settings, nil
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
		result, err := hostsetup.Restore(hostsetup.Options{Root: root, DryRun: *dryRun})
		return sections.Restore(result, *dryRun), err
	})
}
