package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/sudo"
)

const hostHeading = "Host"

func addRootFlag(cmd *cobra.Command) (root *string) {
	addFlags(cmd, hostHeading, func(flags *pflag.FlagSet) {
		root = flags.String("root", "/", "take the copy of /sys and /proc under `DIR` for the host")
	})
	return root
}

// prepareHost comes before every command, and so before a recipe is read. It
// restores what a dead perfrig left behind, and gives up root under sudo.
func prepareHost(cmd *cobra.Command, _ []string) error {
	root := flagText(cmd, "root", "/")
	if elsewhere(cmd) {
		root = "/" // the flag's tree is on the other host
	} else if cmd.Flags().Changed("root") {
		if err := checkRoot(root); err != nil {
			return err
		}
	}
	recoverHost(root, flagText(cmd, "dry-run", "false") == "true")
	if flagText(cmd, "as-root", "true") == "true" {
		return nil
	}
	user, err := sudo.Drop()
	if user != "" && flagText(cmd, "quiet", "false") == "false" {
		say("running as %s, who invoked sudo (--as-root stays root)", user)
	}
	return err
}

// recoverHost speaks even with --quiet, and never stops the command: one that
// needs the host meets the same fault again.
func recoverHost(root string, dryRun bool) {
	switch notice, err := hostsetup.Recover(hostsetup.Options{Root: root, DryRun: dryRun}); {
	case err != nil:
		say("perfrig: warning: %v", err)
	case notice != "":
		say("perfrig: %s", notice)
	}
}

// flagText is the value of a flag that the command may not have.
func flagText(cmd *cobra.Command, name, otherwise string) string {
	if flag := cmd.Flags().Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return otherwise
}
