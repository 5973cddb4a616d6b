package spread

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/version"
	"github.com/perfrig/perfrig/runner/internal/local"
	"github.com/perfrig/perfrig/runner/internal/remote"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// Resume prepares to run what a run lacks, given its recipe as it resolves for
// other hosts. Workloads that were shared out may be given other hosts.
func Resume(run *rundir.Idle, recipe resolved.Recipe, hosts Hosts, options local.Options) (*Spread, error) {
	layout := run.Spread
	if len(hosts.On) == 0 {
		hosts.On = layout.On
	}
	moved := !slices.Equal(hosts.On, layout.On)
	if (moved || hosts.Share) && !layout.Share {
		const fixed = "%s sets %s side by side, so no other host can stand in; leave out --on and --share"
		return nil, fmt.Errorf(fixed, run.Dir, strings.Join(layout.On, " and "))
	}
	if len(hosts.Sbatch) == 0 && strings.HasPrefix(hosts.On[0], "slurm:") {
		hosts.Sbatch = layout.Sbatch
	}
	// A variable that has been set since would part the new rounds from the old.
	maps.DeleteFunc(recipe.RecordedEnv, func(name string, _ *string) bool {
		return run.Recipe.RecordedEnv[name] == nil
	})
	s := &Spread{recipe: recipe, manifest: run.Manifest, out: run.Dir, options: options, resumed: run}
	var err error
	if s.reach, err = hosts.check(); err != nil {
		return nil, err
	}
	layout.On, layout.Sbatch = hosts.On, hosts.Sbatch
	missing := 0
	for i := range layout.Parts {
		part := &layout.Parts[i]
		part.Done = part.Done && !s.isBisection() // it may go on with a new budget
		if part.Done {
			continue
		}
		if moved {
			part.On = s.targets[missing%len(s.targets)].String()
		}
		missing++
	}
	if missing == 0 {
		s.options.Stdin, s.options.EarlierStdin = nil, ""
		return s, nil
	}
	if err := s.listFiles(); err != nil {
		return nil, err
	}
	// Slurm may choose another node, and another perfrig may send other files.
	if !s.targets[0].Slurm && run.Perfrig == version.String() && !s.filesChanged() {
		s.findRoundsDone()
	}
	return s, nil
}

// filesChanged reports whether the hosts would be sent something else than before.
func (s *Spread) filesChanged() bool {
	return slices.ContainsFunc(s.files.Names, func(name string) bool {
		info, err := os.Stat(filepath.Join(s.files.Base, name))
		return err != nil || !info.IsDir() && info.ModTime().After(s.resumed.Started)
	}) || local.ChangedProgram(&s.recipe, s.resumed.Written()) != ""
}

// findRoundsDone lets each host go on with the unfinished workloads that it had begun itself.
func (s *Spread) findRoundsDone() {
	s.done = map[string]schedule.Done{}
	for _, target := range s.targets {
		_, workloads, _ := s.request(target)
		recipe := resolved.Recipe{Series: slices.Clone(s.manifest.Recipe.Series)}
		recipe.Series = slices.DeleteFunc(recipe.Series, func(series resolved.Series) bool {
			return !slices.Contains(workloads, series.WorkloadID())
		})
		executions := slices.DeleteFunc(slices.Clone(s.resumed.Executions), func(e *rundir.Execution) bool {
			return remote.Unnumbered(e.Host) != target.Host()
		})
		s.done[target.Host()] = schedule.DoneIn(&recipe, executions)
		if s.isBisection() {
			s.done[target.Host()] = allStand(executions)
		}
	}
}

// continued reports whether an execution belongs to a part that goes on after it.
func (s *Spread) continued(e *rundir.Execution) bool {
	done := s.done[remote.Unnumbered(e.Host)]
	_, unfinished := done.Rounds[e.Label()]
	return unfinished && done.Stands(e)
}
