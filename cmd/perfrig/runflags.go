package main

import (
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner"
)

// runFlags are the flags of every command that runs a recipe.
type runFlags struct {
	cmd    *cobra.Command
	output *output
	gate   *gate
	hosts  *runner.Hosts
	root   *string
	bisect *runner.Bisect

	out, history string
	seed         uint32
	dryRun, live bool
	sameOutput   bool

	set, env, passes, host, send []string
}

// keyFlag sets the recipe key of the same name.
type keyFlag struct{ name, letter, value, help string }

func keyFlags() []keyFlag {
	return []keyFlag{
		{"runs", "r", "N", "measure N executions of each variant, or auto"},
		{"warmup", "w", "N", "first make N executions that do not count"},
		{"precision", "", "PERCENT", "add rounds until the interval is this narrow, such as 1%"},
		{"budget", "", "DURATION", "add rounds for --precision or limits this long for a workload (default: 5m)"},
		{"timeout", "", "DURATION", "end an execution that takes longer, such as 30s"},
		{"order", "", "ORDER", "run the variants interleaved or in fixed order"},
	}
}

const runHeading = "Running"

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{cmd: cmd}
	addFlags(cmd, runHeading, func(flags *pflag.FlagSet) {
		for _, key := range keyFlags() {
			addTextFlag(flags, key.name, key.letter, key.value, key.help)
		}
		flags.Uint32Var(&f.seed, "seed", 0, "pick the random order by the seed `N`")
		flags.StringArrayVar(&f.env, "env", nil, "set a variable, as `NAME=VALUE`")
		flags.StringVar(&f.out, "out", "", "store the run in `DIR` (default: a new folder under ./perfrig-runs)")
		flags.StringVar(&f.history, "history", "", "append the run's figures to this `FILE`, for perfrig history")
		flags.BoolVar(&f.live, "live", false, "show the workload's output (default: with a single execution)")
		flags.BoolVar(&f.dryRun, "dry-run", false, "show each command, its environment and the order; change nothing")
	})
	f.output, f.gate = addOutputFlags(cmd), addGateFlags(cmd)
	addFlags(cmd, hostHeading, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&f.host, "host", nil,
			"set `KNOB=VALUE` or stable for this run; perfrig host setup --help lists them")
		flags.Bool("as-root", false, "under sudo, run the workload as root too")
	})
	f.root, f.hosts = addRootFlag(cmd), addOnFlags(cmd)
	addFlags(cmd, onHeading, func(flags *pflag.FlagSet) {
		flags.BoolVar(&f.hosts.Share, "share", false, "give each workload to one of the hosts, not to all")
		flags.StringArrayVar(&f.send, "send", nil, "copy what matches this `GLOB` to the hosts")
	})
	return f
}

// addRecipeFlags adds the flags for recipes that have params, passes or files to analyze.
func (f *runFlags) addRecipeFlags() {
	addSetFlag(f.cmd, &f.set)
	f.cmd.Flags().StringArrayVar(&f.passes, "pass", nil, "turn on the pass with this `NAME`; -NAME turns it off")
	addAnalyzerFlags(f.cmd)
}

// addSameOutputFlag is for the commands that compare variants.
func (f *runFlags) addSameOutputFlag() {
	addFlags(f.cmd, runHeading, func(flags *pflag.FlagSet) {
		flags.BoolVar(&f.sameOutput, "same-output", false, "fail a variant whose stdout differs from the baseline's")
	})
}

func addSetFlag(cmd *cobra.Command, set *[]string) {
	cmd.Flags().StringArrayVar(set, "set", nil, "give a param its value, as `NAME=VALUE`")
}

// overrides adds the flags to what the command has set itself.
func (f *runFlags) overrides(o recipes.Overrides) (recipes.Overrides, error) {
	o.Set = append(o.Set, f.set...)
	o.Env = append(o.Env, f.env...)
	o.Passes = append(o.Passes, f.passes...)
	if o.Keys == nil {
		o.Keys = map[string]any{}
	}
	for _, key := range keyFlags() {
		flag := f.cmd.Flags().Lookup(key.name)
		if !flag.Changed {
			continue
		}
		o.Keys[key.name] = flag.Value.String()
		if number, err := strconv.Atoi(flag.Value.String()); err == nil {
			o.Keys[key.name] = number
		}
	}
	if f.cmd.Flags().Changed("same-output") {
		o.Keys["same_output"] = f.sameOutput
	}
	if len(f.send) > 0 {
		o.Keys["send"] = f.send
	}
	settings, err := knobSettings("--host", f.host)
	knobs := map[string]any{}
	for _, setting := range settings {
		knobs[setting.Name], o.Keys["host"] = setting.Value, knobs
	}
	return o, err
}
