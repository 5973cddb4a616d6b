package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/cmd/perfrig/internal/sections"
	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

func runsPackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack [RUN]",
		Short: "Write a run into one archive, which analyze and compare open",
		Long: `Write a run into one zip archive, and list what it holds. The default is the
latest run. Given a pack, it only lists it.`,
		Example: `  perfrig runs pack latest
  perfrig runs pack latest --anonymous --max-size 1MiB --out bug.zip
  perfrig analyze bug.zip`,
		Args: arguments(0, 1),
	}
	out := addOutputFlags(cmd)
	var options pack.Options
	file := cmd.Flags().String("out", "", "store the pack in `FILE` (default: the run's name and "+pack.Suffix+")")
	maxSize := cmd.Flags().String("max-size", "", "leave out captures and logs larger than this `SIZE`, such as 1MiB")
	dryRun := cmd.Flags().Bool("dry-run", false, "show the files; change nothing")
	cmd.Flags().BoolVar(&options.Anonymous, "anonymous", false,
		"replace host and user names, and leave out files that are not text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("max-size") {
			size, err := units.ParseBytes(*maxSize)
			if err != nil {
				return fmt.Errorf("--max-size: %w", err)
			}
			options.MaxSize = new(int64(size))
		}
		dir, err := rundir.Locate(orLatest(args)[0])
		switch {
		case err != nil:
			return err
		case pack.Is(dir) && (*file != "" || options != pack.Options{}):
			return fmt.Errorf("%s is a pack already; unzip it to pack it otherwise", dir)
		case pack.Is(dir):
			return listPack(dir, out)
		case !rundir.IsRun(dir):
			return fmt.Errorf("%s is no run; see perfrig runs list", dir)
		}
		whole, _ := filepath.Abs(dir)
		name := cmp.Or(*file, filepath.Base(whole)+pack.Suffix)
		var index *pack.Index
		if *dryRun {
			index, err = pack.Write(cmd.Context(), io.Discard, dir, options)
		} else {
			index, err = writePack(cmd.Context(), name, dir, options)
		}
		if err != nil {
			return err
		}
		return out.writeSection(sections.Pack(name, index))
	}
	return cmd
}

func writePack(ctx context.Context, name, dir string, options pack.Options) (*pack.Index, error) {
	if _, err := os.Lstat(name); err == nil {
		return nil, fmt.Errorf("%s is there already; remove it, or name another file with --out", name)
	}
	// The suffix keeps a draft that lies within the run out of its own pack.
	draftName := name + pack.Suffix + ".tmp"
	_ = os.Remove(draftName) // one that was left behind would keep its mode
	draft, err := os.OpenFile(draftName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, pack.Mode(dir))
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	index, err := pack.Write(ctx, draft, dir, options)
	if err := errors.Join(err, draft.Close()); err != nil {
		return nil, err
	}
	return index, os.Rename(draft.Name(), name)
}

func listPack(name string, out *output) error {
	packed, err := pack.Open(name)
	if err != nil {
		return err
	}
	defer packed.Close()
	return out.writeSection(sections.Pack(name, packed.Listing()))
}
