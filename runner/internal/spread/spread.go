// Package spread lays a run out over other hosts, and merges what comes back.
//
// A workload is never split: all its variants and rounds meet the same host, so
// that they can be compared.
package spread

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/runner/internal/local"
	"github.com/perfrig/perfrig/runner/internal/mention"
	"github.com/perfrig/perfrig/runner/internal/remote"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// Spread is a run on other hosts that is ready to start, or to go on.
type Spread struct {
	reach
	recipe   resolved.Recipe // as it was resolved here
	manifest rundir.Manifest
	out      string
	options  local.Options

	resumed *rundir.Idle             // nil for a new run
	done    map[string]schedule.Done // by the name of each host that goes on where it stopped

	files    remote.Files
	fromHome []string
	expected mention.Expected
	looked   time.Time // when expected was read
}

// New lays a recipe that was resolved as remote out over the hosts. It starts nothing.
func New(recipe resolved.Recipe, hosts Hosts, options local.Options) (*Spread, error) {
	s := &Spread{recipe: recipe, out: options.Out, options: options}
	s.manifest = rundir.Manifest{Recipe: recipe, Seed: options.Seed}
	s.manifest.Recipe.Series = slices.Clone(recipe.Series)
	for i := range recipe.Series {
		s.manifest.Recipe.Series[i].Far = nil
	}
	var err error
	if s.reach, err = hosts.check(); err != nil {
		return nil, err
	}
	layout := &rundir.Spread{On: hosts.On, Share: hosts.Share || s.targets[0].Slurm, Sbatch: hosts.Sbatch}
	if options.Root != "/" {
		layout.Root = options.Root
	}
	for i, workload := range local.Workloads(&s.manifest.Recipe) {
		for j, target := range s.targets {
			if !layout.Share || i%len(s.targets) == j {
				layout.Parts = append(layout.Parts, rundir.Part{
					On: target.String(), Workload: workload.ID, Planned: workload.Planned,
				})
			}
		}
	}
	s.manifest.Spread = layout
	if s.out != "" {
		err = rundir.CheckTarget(s.out)
	}
	return s, errors.Join(err, s.checkBisection(), s.listFiles())
}

// Executions is how many are still planned, on all hosts.
func (s *Spread) Executions() (count int) {
	for _, part := range s.manifest.Spread.Parts {
		if !part.Done {
			count += part.Planned
		}
	}
	if s.resumed != nil {
		for _, e := range s.resumed.Executions {
			if s.continued(e) && !e.Warmup {
				count--
			}
		}
	}
	return max(0, count)
}

// request asks a target for its parts that are not done, and names them.
func (s *Spread) request(target remote.Target) (request remote.Request, workloads []string, executions int) {
	layout := s.manifest.Spread
	request = remote.Request{
		Recipe: s.recipe, Seed: s.manifest.Seed, Root: layout.Root,
		Base: s.files.Base, FromHome: s.fromHome, Expected: s.expected, Looked: s.looked, Boot: remote.Boot(),
	}
	request.Recipe.Series = nil
	request.Done = s.done[target.Host()]
	var done []string
	for _, part := range layout.Parts {
		if part.On == target.String() && part.Done {
			done = append(done, part.Workload)
		} else if part.On == target.String() {
			workloads = append(workloads, part.Workload)
			executions += part.Planned
		}
	}
	if layout.Share {
		request.Only, request.Among = workloads, len(layout.Parts)
	} else {
		request.Skip = done
	}
	return request, workloads, executions
}

// Describe writes what each host makes of the recipe, or what Slurm would be asked.
func (s *Spread) Describe(ctx context.Context, w io.Writer) error {
	var text bytes.Buffer
	if len(s.files.Names) > 0 {
		fmt.Fprintf(&text, "send, from %s\n  %s\n\n", s.files.Base, strings.Join(s.files.Names, "\n  "))
	}
	ssh := remote.SSH{Binaries: s.binaries, Files: s.files}
	var faults []error
	for _, target := range s.targets {
		request, workloads, _ := s.request(target)
		fmt.Fprintf(&text, "on %s: %s\n", target, units.Plural(len(workloads), "workload"))
		request.DryRun = true
		if target.Slurm {
			s.describeJobs(&text, target, workloads)
		} else if len(workloads) > 0 {
			if err := ssh.Ask(ctx, target, request, remote.Printer{To: &text}); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", target, err))
			}
		}
		fmt.Fprintln(&text)
	}
	_, err := w.Write(append(bytes.TrimSpace(text.Bytes()), '\n'))
	return errors.Join(append(faults, err)...)
}

func (s *Spread) describeJobs(w io.Writer, target remote.Target, workloads []string) {
	for chunk := range slices.Chunk(workloads, remote.MaxTasks) {
		job := s.newJob(cmp.Or(s.out, "RUN"), chunk)
		fmt.Fprintln(w, resolved.Quote(append([]string{"sbatch"}, job.Arguments(target, s.manifest.Spread.Sbatch)...)...))
		for task, workload := range chunk {
			fmt.Fprintf(w, "%6d  %s\n", task, workload)
		}
	}
	for i := range s.manifest.Recipe.Series {
		if series := &s.manifest.Recipe.Series[i]; slices.Contains(workloads, series.WorkloadID()) {
			local.WriteSeries(w, series)
		}
	}
}
