package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/cmd/perfrig/internal/bench"
	"github.com/perfrig/perfrig/recipes"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [flags] 'CMD A' ['CMD B' …]",
		Short: "Time commands against each other",
		Long: `Time commands against the first. They take turns in random order, so that a
busy machine slows all alike. Without --runs, each gets at least 10 executions
and about 3 seconds. A shell is started only for a command that needs one.

The flags are hyperfine's where they can be, and --show-output is --live. Give
-s, -p, -C and -c once for all commands, or once for each. The values of
-L and -P take turns too.`,
		Example: `  perfrig bench 'grep -r main .' 'rg main .'
  perfrig bench -w 3 -p 'make clean' -n serial 'make' -n parallel 'make -j8'
  perfrig bench -P threads 1 8 './app --threads {threads}'
  perfrig bench -L level 1,6,9 'gzip -{level} -c data' --precision 1%
  perfrig bench ./old ./new --fail-on-regression`,
	}
	run := addRunFlags(cmd)
	run.addSameOutputFlag()
	var options bench.Options
	var noShell bool
	flags := cmd.Flags()
	flags.StringArrayVarP(&options.Names, "command-name", "n", nil, "call the commands by this `NAME`, in their order")
	flags.StringArrayVarP(&options.Setup, "setup", "s", nil, "run `CMD` once, before the first execution")
	flags.StringArrayVarP(&options.Prepare, "prepare", "p", nil, "run `CMD` before each execution")
	flags.StringArrayVarP(&options.Conclude, "conclude", "C", nil, "run `CMD` after each execution")
	flags.StringArrayVarP(&options.Cleanup, "cleanup", "c", nil, "run `CMD` once, after the last execution")
	flags.StringVar(&options.Input, "input", "", "give each execution this `FILE` as standard input")
	flags.BoolVarP(&options.IgnoreFailure, "ignore-failure", "i", false, "count executions whatever their exit status")
	flags.StringVarP(&options.Shell, "shell", "S", "", "run the commands with this `SHELL`, or with none")
	flags.BoolVarP(&noShell, "no-shell", "N", false, "start no shell, as with --shell none")
	flags.IntVarP(&options.MinRuns, "min-runs", "m", 0, "make at least `N` executions (default: 10)")
	flags.IntVarP(&options.MaxRuns, "max-runs", "M", 0, "make at most `N` executions")
	flags.BoolVar(&options.Counters, "counters", false, "count events too, which disturbs the time a little")
	params := addParamFlags(flags)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "show-output" { // hyperfine's
			name = "live"
		}
		return pflag.NormalizedName(name)
	})
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if last := len(params.uses) - 1; last >= 0 && params.uses[last].at == flags.NArg() {
			return fmt.Errorf("%w; write values that start with - as -L %s=A,B,…", err, params.uses[last].name)
		}
		return benchFlagError(cmd, err)
	})
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if options.Params, options.Commands, err = params.read(args); err != nil {
			return err
		}
		if noShell {
			options.Shell = "none"
		}
		text, err := options.Recipe()
		if err != nil {
			return err
		}
		recipe, err := recipes.Parse("bench", text, known())
		if err != nil {
			return err
		}
		return run.run(recipe, recipes.Overrides{})
	}
	return cmd
}

// benchFlagError knows what stands in for hyperfine's other flags.
func benchFlagError(cmd *cobra.Command, err error) error {
	for _, other := range [][2]string{
		{"--export-json", "use --format json > FILE; the run directory keeps report.json too"},
		{"--export-csv", "use --format csv > FILE"},
		{"--export-", "use --format markdown > FILE"},
		{"--reference", "the first command is the reference"},
		{"--time-unit", "times are scaled for reading, and are nanoseconds in JSON and CSV"},
		{"--style", "--quiet hides the progress, and NO_COLOR=1 the colours"},
		{"--output", "each execution's output is kept in the run directory, and --live shows it"},
	} {
		if strings.HasPrefix(unknownFlag(err), other[0]) {
			return fmt.Errorf("%w; %s", err, other[1])
		}
	}
	return flagError(cmd, err)
}

// paramFlags are -L NAME VALUES and -P NAME MIN MAX. pflag gives a flag one
// word, so each notes where among the arguments its other words will be.
type paramFlags struct {
	uses []paramUse
	step string
}

type paramUse struct {
	name      string
	at, words int
}

func addParamFlags(flags *pflag.FlagSet) *paramFlags {
	p := &paramFlags{}
	taking := func(words int) func(string) error {
		return func(name string) error {
			p.uses = append(p.uses, paramUse{name, flags.NArg(), words})
			return nil
		}
	}
	flags.FuncP("parameter-list", "L", "with `NAME A,B,C`, time the commands with {NAME} as each value", taking(1))
	flags.FuncP("parameter-scan", "P", "with `NAME MIN MAX`, time the commands with {NAME} as each number", taking(2))
	flags.StringVarP(&p.step, "parameter-step-size", "D", "", "let a scan go up by this `STEP` (default: 1)")
	return p
}

// read takes the params' words out of the arguments, which leaves the commands.
func (p *paramFlags) read(args []string) (params []bench.Param, commands []string, err error) {
	if p.step != "" && !slices.ContainsFunc(p.uses, func(use paramUse) bool { return use.words == 2 }) {
		return nil, nil, errors.New("-D is the step of a scan, so it needs -P NAME MIN MAX")
	}
	done := 0
	for _, use := range p.uses {
		if name, values, joined := strings.Cut(use.name, "="); joined && use.words == 1 {
			params = append(params, bench.List(name, values))
			continue
		}
		if use.at < done || use.at+use.words > len(args) {
			return nil, nil, errors.New("write a parameter as -L NAME A,B,… or -P NAME MIN MAX")
		}
		commands = append(commands, args[done:use.at]...)
		done = use.at + use.words
		param := bench.List(use.name, args[use.at])
		if use.words == 2 {
			if param, err = bench.Scan(use.name, args[use.at], args[use.at+1], p.step); err != nil {
				return nil, nil, err
			}
		}
		params = append(params, param)
	}
	return params, append(commands, args[done:]...), nil
}
