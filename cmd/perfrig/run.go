package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
	flags.addSameOutputFlag()
	var workloads []string
	cmd.Flags().StringArrayVar(&workloads, "workload", nil, "run only the workloads with this `NAME` or glob")
	var resume bool
	addFlags(cmd, runHeading, func(flags *pflag.FlagSet) {
		flags.BoolVar(&resume, "resume", false, "run only what an unfinished run lacks")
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
			return fmt.Errorf("%q follows the recipe; put -- before a command, or --workload before a workload's name",
				args[1])
		}
		recipe, err := recipes.Load(args[0], known())
		if err != nil {
			return err
		}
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
