package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/recipes"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run RECIPE [flags] [-- CMD ARG…]",
		Short: "Run a recipe, store the run and explain it",
		Long: `Run a recipe: a YAML file, a built-in one (perfrig recipes list), or an earlier
run, which is repeated. The command after -- fills or replaces the recipe's own.`,
		Example: `  perfrig run demo
  perfrig run build-time -- make -j8
  perfrig run decode.yaml --set model=small --env TRACE=1 --runs 20
  perfrig run decode.yaml --workload 'small*' --dry-run
  perfrig run decode.yaml --on ssh:npu1 --on ssh:npu2
  perfrig run latest`,
	}
	flags := addRunFlags(cmd)
	flags.addRecipeFlags()
	var workloads []string
	cmd.Flags().StringArrayVar(&workloads, "workload", nil, "run only the workloads with this `NAME` or glob")
	var resume bool
	addFlags(cmd, onHeading, func(flags *pflag.FlagSet) {
		flags.BoolVar(&resume, "resume", false, "run only the parts that an earlier run lacks")
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, command := splitAtDash(cmd, args)
		if resume {
			return flags.resume(args, command)
		}
		if len(args) == 0 {
			return errors.New("name a recipe: a file, a run to repeat, or one from perfrig recipes list")
		}
		if len(args) > 1 {
			return fmt.Errorf("%q follows the recipe; put -- before a command, or --workload before a workload's name", args[1])
		}
		recipe, err := recipes.Load(args[0], known())
		if err != nil {
			return err
		}
		flags.inherit(args[0])
		return flags.run(recipe, recipes.Overrides{Command: command, Workloads: workloads})
	}
	return cmd
}

// splitAtDash parts a command's own arguments from the workload's.
func splitAtDash(cmd *cobra.Command, args []string) (own, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash:dash], args[dash:]
	}
	return args, nil
}

// inherit takes the seed and the hosts of the run that is being repeated, if it is one.
func (f *runFlags) inherit(name string) {
	dir, err := rundir.Locate(name)
	if err != nil || !rundir.IsRun(dir) {
		return
	}
	manifest, err := rundir.ReadManifest(dir)
	if err != nil {
		return
	}
	f.seed = cmp.Or(f.seed, manifest.Seed)
	if spread := manifest.Spread; spread != nil && len(f.hosts.On) == 0 {
		f.hosts.On, f.hosts.Sbatch = spread.On, slices.Concat(spread.Sbatch, f.hosts.Sbatch)
		if !f.cmd.Flags().Changed("share") {
			f.hosts.Share = spread.Share
		}
	}
}
