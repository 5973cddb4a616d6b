package local

import (
	"fmt"
	"os"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// watchProgram precedes a build. What it returns follows the build, and warns if the
// program is still the one that another series built: make does not see a change of flags.
func (r *run) watchProgram(series *resolved.Series, dir string) (built func()) {
	if len(series.Command) == 0 || !strings.Contains(string(series.Command[0]), "/") {
		return func() {}
	}
	path := within(dir, series.Command.Expand(resolved.Given{})[0])
	before, err := os.Stat(path)
	return func() {
		builder := r.builds.builders[path]
		r.builds.builders[path] = series
		if err != nil || builder == nil || schedule.SameBuild(builder.Build, series.Build) {
			return
		}
		if !fresh.IsWithin(gitstate.Physical(dir), gitstate.Physical(path)) {
			return // no build makes it, as with the link to python in a virtual environment
		}
		after, err := os.Stat(path)
		if err == nil && isUntouched(before, after) && input.IsELF(path) {
			r.note(rundir.Note{
				Code: "build_left_program", Warning: true,
				Message: fmt.Sprintf("the builds of %s differ, but one left %s as the other had made it: both may run the same program", series.Workload, series.Command[0]),
				Next:    "force the build, as with make -B, or give each a dir of its own",
			})
		}
	}
}
