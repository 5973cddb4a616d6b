package local

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// cleanup is a hook that is owed to a folder.
type cleanup struct {
	series *resolved.Series
	dir    string
}

// cleanups are those that are owed. The variants and passes of a workload share
// one where they agree in its command, its folder and the variables that it names.
type cleanups []cleanup

func (c *cleanups) owe(series *resolved.Series, dir string) {
	if len(series.Cleanup) > 0 && !slices.ContainsFunc(*c, func(other cleanup) bool {
		return other.dir == dir && other.series.WorkloadID() == series.WorkloadID() && sameCleanup(other.series, series)
	}) {
		*c = append(*c, cleanup{series, dir})
	}
}

func sameCleanup(a, b *resolved.Series) bool {
	return slices.Equal(a.Cleanup, b.Cleanup) && !slices.ContainsFunc(a.Cleanup.Identifiers(), func(name string) bool {
		return !reflect.DeepEqual(a.Env[name], b.Env[name])
	})
}

// take removes those of a workload, or with no name all.
func (c *cleanups) take(workload string) (due []cleanup) {
	*c = slices.DeleteFunc(*c, func(owed cleanup) bool {
		isDue := workload == "" || owed.series.WorkloadID() == workload
		if isDue {
			due = append(due, owed)
		}
		return isDue
	})
	return due
}

// cleanUp is done even after Ctrl-C. It may remove what the build made, so the
// next workload in that folder builds again.
func (r *run) cleanUp(ctx context.Context, workload string) error {
	for _, due := range r.cleanups.take(workload) {
		delete(r.builds.last, due.dir)
		err := r.runOnce(context.WithoutCancel(ctx), due.series, hook{what: "cleanup", dir: due.dir, timeout: due.series.Timeout}, due.series.Cleanup, due.series.Env)
		if isRefusal(err) {
			r.failed = true
			r.note(rundir.Note{Code: "cleanup_failed", Warning: true, Message: fmt.Sprintf("%s: %v", due.series.WorkloadID(), err)})
		} else if err != nil {
			return err
		}
	}
	return nil
}
