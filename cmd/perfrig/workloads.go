package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/cmd/perfrig/internal/sections"
	"github.com/perfrig/perfrig/workloads"
)

func workloadsCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "workloads",
		Short: "Run small programs with known bottlenecks, or generate one",
		Example: `  perfrig workloads list
  perfrig workloads run mmm
  perfrig workloads gen --instruction pause --count 10 > pause.c`,
	}, workloadsListCommand(), workloadsRunCommand(), workloadsGenCommand())
}

func workloadsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the built-in workloads",
		Example: "  perfrig workloads list\n  perfrig workloads list --format json",
		Args:    arguments(0, 0),
	}
	out := addOutputFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		return out.writeSection(sections.Workloads())
	}
	return cmd
}

func workloadsRunCommand() *cobra.Command {
	var options workloads.Options
	cmd := &cobra.Command{
		Use:   "run NAME [ITERATIONS]",
		Short: "Run a built-in workload, for about a second or so many iterations",
		Example: `  perfrig workloads run mmm
  perfrig workloads run pointer-chase --size 4KiB..64MiB
  perfrig profile -- perfrig workloads run branch-random`,
		Args: arguments(1, 2),
		// This runs inside measured executions, so it leaves the host alone.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 2 {
				if options.Iterations, err = parseIterations(args[1]); err != nil {
					return err
				}
			}
			err = workloads.Run(cmd.Context(), os.Stdout, args[0], options)
			if errors.Is(err, workloads.ErrWrongResult) {
				say("perfrig: %v", err)
				return exitStatus(exitFailed)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.DurationVarP(&options.Duration, "duration", "d", 0,
		"without ITERATIONS, run for this `DURATION` in all (default: 1s)")
	flags.StringVar(&options.Size, "size", "",
		"give the matrix or the working set this `SIZE`, a list, or a range such as 4KiB..64MiB")
	flags.IntVar(&options.Threads, "threads", 0, "use `N` threads, in a workload that has several")
	return cmd
}

// parseIterations also takes 1e9, since tight loops need that many.
func parseIterations(text string) (int64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(1 <= n && n <= 1e15) || n != float64(int64(n)) {
		return 0, fmt.Errorf("ITERATIONS must be a whole number from 1 to 1e15, not %q", text)
	}
	return int64(n), nil
}
