package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
)

// treesDir holds the work trees while a run lasts. Within the run directory
// they are most likely on the file system that the checkout is on.
const treesDir = "worktrees"

// revision is a commit of the checkout at top.
type revision struct{ top, commit string }

type workTree struct {
	dir string
	err error // why it could not be made
}

// folder is the series' dir, or the same place in a work tree of its revision.
func (r *run) folder(ctx context.Context, series *resolved.Series) (string, error) {
	if series.Revision == "" {
		return series.Dir, nil
	}
	wanted := revision{gitstate.Top(series.Dir), series.Revision}
	tree, tried := r.trees[wanted]
	if !tried {
		r.report("checking out " + series.Label())
		// All trees have paths of one length, as paths end up in programs and their environment.
		tree.dir = filepath.Join(r.store.Abs, treesDir, fmt.Sprintf("%03d", len(r.trees)+1), filepath.Base(wanted.top))
		if err := os.MkdirAll(filepath.Dir(tree.dir), 0o777); err != nil {
			return "", err
		}
		if err := git().CheckOut(ctx, wanted.top, wanted.commit, tree.dir); err != nil {
			tree.err = &refusal{cause: fmt.Sprintf("cannot check out %s: %v", wanted.commit, err)}
		}
		r.trees[wanted] = tree
	}
	if tree.err != nil {
		return "", tree.err
	}
	below, err := filepath.Rel(wanted.top, gitstate.Physical(series.Dir))
	return filepath.Join(tree.dir, below), err
}
