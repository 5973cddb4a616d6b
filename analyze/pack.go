package analyze

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/perfrig/perfrig/internal/pack"
	"github.com/perfrig/perfrig/internal/rundir"
)

// studyPack analyzes a packed run from a folder that lasts only as long. The
// report names the pack, so that it is the same each time.
func studyPack(ctx context.Context, path string, options Options) (*studied, error) {
	packed, err := pack.Open(path)
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	dir, err := os.MkdirTemp("", "perfrig-pack-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := packed.Extract(ctx, dir); err != nil {
		return nil, err
	}
	run, err := openUnpacked(dir, path)
	if err != nil {
		return nil, err
	}
	if note := packed.Note(); note != nil {
		run.Notes = append(run.Notes, *note)
	}
	return studyRun(ctx, run, options)
}

// openUnpacked opens the run in a temporary folder, under the name of the archive that it came from.
func openUnpacked(dir, archive string) (*rundir.Run, error) {
	run, err := rundir.Open(dir)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), dir, archive))
	}
	run.Dir, run.Unpacked = archive, dir
	return run, nil
}
