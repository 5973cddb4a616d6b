package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/cmd/perfrig/internal/sections"
	"github.com/perfrig/perfrig/internal/topology"
)

func hostCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "host",
		Short: "Describe this machine, and make it quiet for measuring",
		Example: `  perfrig host check
  sudo perfrig host setup frequency=fixed smt=off
  sudo perfrig host restore`,
	}, hostShowCommand(), hostCheckCommand(), hostSetupCommand(), hostRestoreCommand())
}

// hostSubcommand adds what all of them share: the output flags, --root and --on.
func hostSubcommand(cmd *cobra.Command, run func(root string, args []string) (report.Section, error)) *cobra.Command {
	out, root, hosts := addOutputFlags(cmd), addRootFlag(cmd), addOnFlags(cmd)
	encoded := cmd.Flags().Bool(encodedFlag, false, "")
	_ = cmd.Flags().MarkHidden(encodedFlag)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Name() == "check" && !cmd.Flags().Changed("top") { // the findings are all that there is, so none is left out
			_ = cmd.Flags().Set("top", "0")
		}
		if elsewhere(cmd) || len(hosts.Sbatch)+len(hosts.Binaries) > 0 {
			return onHosts(cmd, hosts, out, args)
		}
		if !cmd.Flags().Changed("root") && runtime.GOOS != "linux" {
			return fmt.Errorf("%s needs Linux", cmd.CommandPath())
		}
		if err := checkRoot(*root); err != nil {
			return err
		}
		section, err := run(*root, args)
		if err != nil {
			return err
		} else if *encoded {
			return writeEncoded(section)
		}
		return out.writeSection(section)
	}
	return cmd
}

func checkRoot(root string) error {
	if root == "" { // an unset shell variable must not mean this host
		return errors.New("--root is empty: name the folder that holds sys/ and proc/")
	}
	if _, err := os.Stat(filepath.Join(root, topology.CPUDir)); err != nil {
		return fmt.Errorf("%s has no %s: --root takes a folder that holds sys/ and proc/", root, topology.CPUDir)
	}
	return nil
}

func hostShowCommand() *cobra.Command {
	return hostSubcommand(&cobra.Command{
		Use:   "show",
		Short: "Print the fingerprint that every run records",
		Example: `  perfrig host show
  perfrig host show --table facts --format csv`,
		Args: arguments(0, 0),
	}, func(root string, _ []string) (report.Section, error) {
		return sections.Host(root)
	})
}

func hostCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Tell what makes this machine noisy, and the cure for each",
		Example: `  perfrig host check
  perfrig host check --on ssh:npu1`,
		Args: arguments(0, 0),
	}
	return hostSubcommand(cmd, func(root string, _ []string) (report.Section, error) {
		return sections.Noise(root, flagText(cmd, "format", "") == "html")
	})
}
