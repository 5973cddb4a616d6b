package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner"
)

// runFlags are the flags of every command that runs a recipe.
type runFlags struct {
	cmd    *cobra.Command
	output *output
	gate   *gate
	hosts  *runner.Hosts

	out          string
	seed         uint32
	dryRun, live bool

	set, env, passes, host, send []string
}

// keyFlag sets the recipe key of the same name.
type keyFlag struct{ name, value, help string }

func keyFlags() []keyFlag {
	return []keyFlag{
		{"runs", "N", "measured executions of each variant, or auto"},
		{"warmup", "N", "executions before those, left out of the statistics"},
		{"timeout", "DURATION", "end an execution that takes longer, such as 30s"},
		{"order", "ORDER", "interleaved or fixed"},
		{"precision", "PERCENT", "add rounds until the interval is this narrow, such as 1%"},
		{"budget", "DURATION", "the time that --precision may take for a workload"},
	}
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{cmd: cmd, output: addOutputFlags(cmd), gate: addGateFlags(cmd), hosts: addOnFlags(cmd)}
	addHostFlags(cmd)
	flags := cmd.Flags()
	for _, key := range keyFlags() {
		flags.Var(&placeholder{name: key.value}, key.name, key.help)
	}
	flags.StringArrayVar(&f.env, "env", nil, "set a variable: `NAME=VALUE`")
	flags.StringArrayVar(&f.host, "host", nil, "set the host up for this run: `KNOB=VALUE`, or stable")
	flags.BoolVar(&f.hosts.Share, "share", false, "share the workloads out among the hosts of --on, rather than run all on each")
	flags.StringArrayVar(&f.send, "send", nil, "copy the files or folders that match this `GLOB` to the hosts of --on")
	flags.StringVar(&f.out, "out", "", "the run directory, `DIR` (default: a new one under ./perfrig-runs)")
	flags.Uint32Var(&f.seed, "seed", 0, "order the rounds by the seed `N` of an earlier run")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show every command, its environment and the order; run nothing")
	flags.BoolVar(&f.live, "live", false, "show the workload's output (the default with a single execution)")
	return f
}

// addRecipeFlags adds the flags for recipes that have params, passes or files to analyze.
func (f *runFlags) addRecipeFlags() {
	f.cmd.Flags().StringArrayVar(&f.set, "set", nil, "give a param a value: `NAME=VALUE`")
	f.cmd.Flags().StringArrayVar(&f.passes, "pass", nil, "turn on the pass with this `NAME`; -NAME turns it off")
	addAnalyzerFlags(f.cmd)
}

// overrides adds the flags to what the command has set itself.
func (f *runFlags) overrides(o recipes.Overrides) (recipes.Overrides, error) {
	o.Set, o.Env, o.Passes = append(o.Set, f.set...), append(o.Env, f.env...), append(o.Passes, f.passes...)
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
	if len(f.send) > 0 {
		o.Keys["send"] = f.send
	}
	knobs := map[string]any{}
	for _, setting := range f.host {
		name, value, ok := strings.Cut(setting, "=")
		if !ok && setting != "stable" {
			return o, fmt.Errorf("--host takes KNOB=VALUE or stable, not %q", setting)
		} else if !ok {
			name, value = "preset", setting
		}
		knobs[name], o.Keys["host"] = value, knobs
	}
	return o, nil
}
