package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/workloads"
)

func workloadsGenCommand() *cobra.Command {
	var kernel workloads.Kernel
	cmd := &cobra.Command{
		Use:   "gen",
		Short: "Print a C program around a loop of the instructions that you give",
		Long: `Print a C program around a loop of the instructions that you give.

The program takes its iteration count as an argument. Instructions are in GNU
syntax. In them, @ is a register number that rotates from copy to copy, and @+1
the next one. To generate, compile and profile at once, use perfrig run kernel.`,
		Example: `  perfrig workloads gen --instruction pause --count 10 > pause.c
  perfrig workloads gen -i 'mulsd %xmm15, %xmm@' --count 24 --registers 12
  perfrig workloads gen --preset random-fetch --arch arm64`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("count") && kernel.Count == 0 ||
				cmd.Flags().Changed("registers") && kernel.Registers == 0 {
				return errors.New("--count and --registers must be at least 1")
			}
			source, err := kernel.Source()
			if err == nil {
				_, err = fmt.Print(source)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&kernel.Instructions, "instruction", "i", nil,
		"put this `TEXT` in the loop; repeat it, or part several instructions with ;")
	flags.IntVar(&kernel.Count, "count", 0, "unroll the instructions to `N` copies (default: 1)")
	flags.IntVar(&kernel.Registers, "registers", 0, "rotate @ through `N` registers (default: 8)")
	flags.IntSliceVar(&kernel.Nest, "nest", nil, "add an inner loop of so many `TRIPS`; a list nests deeper")
	flags.IntVar(&kernel.Align, "align", 0, "align the innermost loop, and each block of a chain, to `BYTES`")
	flags.StringArrayVar(&kernel.Prologue, "prologue", nil, "put this `TEXT` before the loop")
	flags.StringArrayVar(&kernel.Epilogue, "epilogue", nil, "put this `TEXT` after the loop")
	flags.StringVar(&kernel.Jumps, "jumps", "", "chain the copies with jumps, in sequential or random `ORDER`")
	flags.Uint64Var(&kernel.Seed, "seed", 0, "pick the random order by the seed `N`")
	flags.StringVar(&kernel.Preset, "preset", "",
		"start from the kernel `NAME`: peak-width, jumps, random-fetch or sse-avx")
	flags.StringVar(&kernel.Arch, "arch", "", "write for this `ARCH`: x86-64 or arm64 (default: this machine's)")
	return cmd
}
