package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/cmd/perfrig/internal/steps"
	"github.com/perfrig/perfrig/recipes"
)

func profileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile [flags] -- CMD ARG…",
		Short: "Find where a command spends its time, down to the line",
		Long: `Run a command once, and tell what held it up, running or waiting, which
functions take the time, who calls them, and their hot lines and instructions.
It needs neither perf nor frame pointers. The times include the sampler's cost;
--pass clean takes them from an execution of their own. Each step is a pass of
perfrig recipes show profile.`,
		Example: `  perfrig profile -- ./app input.txt
  perfrig profile --steps samples,over-time -- make -j8
  perfrig profile --pass clean -- ./app
  perfrig profile --event page-faults -- ./app
  perfrig profile --pid 4242 --duration 30s
  perfrig analyze latest --function parse
  perfrig analyze latest --during 2s..3.5s`,
	}
	run := addRunFlags(cmd)
	run.addRecipeFlags()
	var choice steps.Choice
	flags := cmd.Flags()
	flags.BoolVar(&choice.Once, "once", false, "refuse steps that would need a second execution")
	flags.StringSliceVar(&choice.Steps, "steps", nil,
		"do only the steps with these `NAMES`, such as samples,over-time; --pass adds one")
	pid := flags.IntP("pid", "p", 0, "watch the running process `PID`, its threads and its descendants")
	flags.BoolVarP(&choice.All, "all", "a", false, "watch the whole system")
	flags.DurationVarP(&choice.Duration, "duration", "d", 0,
		fmt.Sprintf("watch for this `DURATION` (default: %v), or stop the command after it", steps.DefaultDuration))
	flags.StringP("event", "e", "", "sample the event with this `NAME` (default: cycles, or else the CPU clock)")
	flags.StringP("rate", "F", "", "take `N` samples a second (default: 999)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		own, command := splitAtDash(cmd, args)
		if len(own) > 0 && len(command) > 0 {
			return fmt.Errorf("%q comes before --; the whole command goes after it", own[0])
		}
		if flags.Changed("duration") && choice.Duration == 0 {
			return errors.New("--duration must be above 0")
		}
		choice.Command = append(own, command...)
		if flags.Changed("pid") {
			choice.PID = pid
		}
		choice.Passes, run.passes = run.passes, nil
		recipe, err := recipes.Load("profile", known())
		if err != nil {
			return err
		}
		overrides, err := choice.Overrides(recipe.Text())
		if err != nil {
			return err
		}
		for _, param := range []string{"event", "rate"} {
			if flags.Changed(param) {
				overrides.Set = append(overrides.Set, param+"="+flags.Lookup(param).Value.String())
			}
		}
		return run.run(recipe, overrides)
	}
	return cmd
}
