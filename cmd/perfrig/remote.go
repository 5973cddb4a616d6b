package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner"
)

const onHeading = "Other hosts"

// addOnFlags adds the flags that name other hosts.
func addOnFlags(cmd *cobra.Command) *runner.Hosts {
	hosts := &runner.Hosts{}
	addFlags(cmd, onHeading, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&hosts.On, "on", nil, "run on this `TARGET`: ssh:HOST, which may be repeated, or slurm:PARTITION")
		flags.StringArrayVar(&hosts.Sbatch, "sbatch", nil, "pass this `OPTION` on, as in --sbatch=--time=30")
		flags.StringArrayVar(&hosts.Binaries, "remote-binary", nil, "use this perfrig `FILE` on hosts of its architecture")
	})
	return hosts
}

// elsewhere reports whether the command is meant for other hosts. A repeated
// run goes where it went before, unless it is given --on local.
func elsewhere(hosts *runner.Hosts) (bool, error) {
	if len(hosts.On) > 0 && !slices.Equal(hosts.On, []string{rundir.LocalHost}) {
		return true, nil
	}
	if hosts.Share || len(hosts.Sbatch)+len(hosts.Binaries) > 0 {
		return false, errors.New("--share, --sbatch and --remote-binary need --on ssh:HOST or --on slurm:PARTITION")
	}
	return false, nil
}

// remoteCommand is what --on starts on the other host.
func remoteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remote [task]", Hidden: true, Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Neither a closed connection nor a second signal may end perfrig before the host is restored.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP, syscall.SIGTERM)
			server := runner.Server{Known: known(), Guard: guardArguments(), Precise: analyze.Precise}
			if len(args) > 0 {
				return server.ServeTask(cmd.Context())
			}
			return server.Serve(cmd.Context(), os.Stdin, os.Stdout)
		},
	}
}

// resume runs the parts that a run lacks.
func (f *runFlags) resume(args, command []string) error {
	if len(args) > 1 || len(command) > 0 {
		return errors.New("--resume takes a run, and keeps its workloads and its command")
	}
	var changed error
	f.cmd.Flags().Visit(func(flag *pflag.Flag) {
		shaping := []string{"set", "env", "pass", "host", "send", "workload", "out", "seed", "root"}
		if slices.Contains(shaping, flag.Name) || slices.ContainsFunc(keyFlags(), func(key keyFlag) bool { return key.name == flag.Name }) {
			changed = fmt.Errorf("--resume finishes a run as it was begun, so it takes no --%s", flag.Name)
		}
	})
	if changed != nil {
		return changed
	}
	dir, err := rundir.Locate(append(args, "latest")[0])
	if err != nil {
		return err
	}
	if pack.Is(dir) {
		return fmt.Errorf("%s is a pack; resume the run that it was made from", dir)
	}
	if !rundir.IsRun(dir) {
		return fmt.Errorf("--resume takes a run, such as latest, and %s is none", dir)
	}
	spread, err := runner.Resume(dir, *f.hosts)
	if err != nil {
		return err
	}
	return f.runSpread(spread)
}

func (f *runFlags) runSpread(spread *runner.Spread) error {
	if f.dryRun {
		return spread.Describe(f.cmd.Context(), os.Stdout)
	}
	return f.carryOut(spread)
}
