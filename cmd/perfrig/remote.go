package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner"
)

const onHeading = "Other hosts"

// addOnFlags adds the flags that name other hosts.
func addOnFlags(cmd *cobra.Command) *runner.Hosts {
	hosts := &runner.Hosts{}
	addFlags(cmd, onHeading, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&hosts.On, "on", nil,
			"run on this `TARGET`: ssh:HOST, which may be repeated, or slurm:PARTITION")
		flags.StringArrayVar(&hosts.Sbatch, "sbatch", nil, "pass this `OPTION` on, as in --sbatch=--time=30")
		flags.StringArrayVar(&hosts.Binaries, "remote-binary", nil,
			"use this perfrig `FILE` on hosts of its architecture")
	})
	return hosts
}

// elsewhere reports whether --on names other hosts.
func elsewhere(cmd *cobra.Command) bool {
	on, _ := cmd.Flags().GetStringArray("on") // not every command has it
	return len(on) > 0 && !slices.Equal(on, []string{rundir.LocalHost})
}

// remoteCommand is what --on starts on the other host.
func remoteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remote [task]", Hidden: true, Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runner.Serve(cmd.Context(), runner.ServeOptions{
				Args: args, Precise: analyze.Precise, Steer: analyze.Steer,
			})
		},
	}
}

// resume runs what an unfinished run lacks.
func (f *runFlags) resume(args, command []string) error {
	if len(args) > 1 || len(command) > 0 {
		return errors.New("--resume takes a run, and keeps its workloads and its command")
	}
	var changed error
	f.cmd.Flags().Visit(func(flag *pflag.Flag) {
		shaping := []string{
			"set", "env", "pass", "host", "send", "workload", "out", "seed", "root", "metric", "variant",
		}
		if slices.Contains(shaping, flag.Name) || slices.ContainsFunc(keyFlags(), func(key keyFlag) bool { return key.name == flag.Name }) {
			changed = fmt.Errorf("--resume finishes a run as it was begun, so it takes no --%s", flag.Name)
		}
	})
	if changed != nil {
		return changed
	}
	plan, err := runner.ResumeWith(f.cmd.Context(), orLatest(args)[0], f.options())
	if err != nil {
		return err
	}
	return f.carryOut(plan)
}
