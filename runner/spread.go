package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/recipes"
	"github.com/perfrig/perfrig/runner/internal/launch"
	"github.com/perfrig/perfrig/runner/internal/remote"
)

// Hosts are the other machines on which something is to run.
type Hosts struct {
	On []string // each ssh:HOST, or one slurm:PARTITION
	// Share gives each workload to one of the hosts, not to all. Slurm always does.
	Share    bool
	Sbatch   []string // options for sbatch
	Binaries []string // builds of perfrig for other architectures
}

// reach is Hosts, checked.
type reach struct {
	targets  []remote.Target
	binaries remote.Binaries
}

func (h Hosts) check() (r reach, err error) {
	if launch.ErrUnsupported != nil {
		return r, launch.ErrUnsupported
	}
	if r.targets, err = remote.ParseTargets(h.On); err != nil {
		return r, err
	}
	if len(r.targets) == 0 {
		return r, errors.New("name a host with --on ssh:HOST or --on slurm:PARTITION")
	}
	if len(h.Sbatch) > 0 && !r.targets[0].Slurm {
		return r, errors.New("--sbatch needs --on slurm:PARTITION")
	}
	r.binaries, err = remote.FindBinaries(h.Binaries)
	return r, errors.Join(err, remote.CheckOptions(h.Sbatch))
}

// Spread is a run on other hosts that is ready to start, or to go on.
type Spread struct {
	reach
	manifest rundir.Manifest
	out      string
	resumed  bool
	files    remote.Files
}

// NewSpread lays a recipe's outline out over the hosts. It starts nothing. Of
// the options, Stdin and Terminal do not reach another host.
func NewSpread(outline *recipes.Resolved, hosts Hosts, options Options) (*Spread, error) {
	s := &Spread{out: options.Out}
	var err error
	if s.reach, err = hosts.check(); err != nil {
		return nil, err
	}
	if s.manifest.Recipe, err = contentOf(outline); err != nil {
		return nil, err
	}
	for s.manifest.Seed = options.Seed; s.manifest.Seed == 0; {
		s.manifest.Seed = rand.Uint32()
	}
	layout := &rundir.Spread{On: hosts.On, Share: hosts.Share || s.targets[0].Slurm, Sbatch: hosts.Sbatch}
	if options.Host.Root != "/" {
		layout.Root = options.Host.Root
	}
	for i, workload := range workloadsOf(&s.manifest.Recipe) {
		for j, target := range s.targets {
			if !layout.Share || i%len(s.targets) == j {
				layout.Parts = append(layout.Parts, rundir.Part{On: target.String(), Workload: workload.ID, Planned: workload.Planned})
			}
		}
	}
	if s.manifest.Spread = layout; s.out != "" {
		err = rundir.CheckTarget(s.out)
	}
	return s, errors.Join(err, s.listFiles())
}

// Resume prepares to run the parts that a run lacks. Workloads that were shared
// out may be given other hosts.
func Resume(dir string, hosts Hosts) (*Spread, error) {
	manifest, err := rundir.ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	layout := manifest.Spread
	if layout == nil {
		return nil, fmt.Errorf("%s was not made with --on, so it has no parts to resume; repeat it without --resume", dir)
	}
	if len(hosts.On) == 0 {
		hosts.On = layout.On
	}
	moved := !slices.Equal(hosts.On, layout.On)
	if moved && !layout.Share || hosts.Share && !layout.Share {
		return nil, fmt.Errorf("%s sets %s side by side, so no other host can stand in; leave out --on and --share", dir, strings.Join(layout.On, " and "))
	}
	if len(hosts.Sbatch) == 0 && strings.HasPrefix(hosts.On[0], "slurm:") {
		hosts.Sbatch = layout.Sbatch
	}
	s := &Spread{manifest: *manifest, out: dir, resumed: true}
	if s.reach, err = hosts.check(); err != nil {
		return nil, err
	}
	layout.On, layout.Sbatch = hosts.On, hosts.Sbatch
	missing := 0
	for i := range layout.Parts {
		if part := &layout.Parts[i]; moved && !part.Done {
			part.On = s.targets[missing%len(s.targets)].String()
			missing++
		}
	}
	if s.Executions() == 0 {
		return s, nil
	}
	return s, s.listFiles()
}

func (s *Spread) listFiles() (err error) {
	var origin struct{ Base string }
	if err := json.Unmarshal(s.manifest.Recipe.Origin, &origin); err != nil {
		return fmt.Errorf("the run does not hold the source of its recipe: %w", err)
	}
	var globs []string
	for i := range s.manifest.Recipe.Series {
		globs = append(globs, s.manifest.Recipe.Series[i].Send...)
	}
	slices.Sort(globs)
	s.files, err = remote.ListFiles(origin.Base, slices.Compact(globs))
	return err
}

// Executions is how many are still planned, on all hosts.
func (s *Spread) Executions() (count int) {
	for _, part := range s.manifest.Spread.Parts {
		if !part.Done {
			count += part.Planned
		}
	}
	return count
}

// request asks a target for its parts that are not done, and names them.
func (s *Spread) request(target remote.Target) (request remote.Request, workloads []string, executions int) {
	layout := s.manifest.Spread
	request = remote.Request{Recipe: resolved.Recipe{Origin: s.manifest.Recipe.Origin}, Seed: s.manifest.Seed, Root: layout.Root}
	var done []string
	for _, part := range layout.Parts {
		if part.On == target.String() && part.Done {
			done = append(done, part.Workload)
		} else if part.On == target.String() {
			workloads, executions = append(workloads, part.Workload), executions+part.Planned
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
	var faults []error
	for _, target := range s.targets {
		request, workloads, _ := s.request(target)
		fmt.Fprintf(&text, "on %s: %s\n", target, units.Plural(len(workloads), "workload"))
		if request.DryRun = true; target.Slurm {
			s.describeJobs(&text, target, workloads)
		} else if len(workloads) > 0 {
			if err := remote.OverSSH(ctx, target, s.binaries, s.files, request, remote.Printer{To: &text}); err != nil {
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
			writeSeries(w, series)
		}
	}
}

// Command runs another command of this program on each host, and gives take
// the host's name and the output. A host that fails does not stop the others.
func (h Hosts) Command(ctx context.Context, args []string, say func(string), take func(host string, output []byte) error) error {
	r, err := h.check()
	if err != nil {
		return err
	}
	var faults []error
	for _, target := range r.targets {
		output := new(bytes.Buffer)
		if target.Slurm {
			err = remote.OnNode(ctx, target, h.Sbatch, args, output)
		} else {
			printer := remote.Printer{To: output, Message: func(text string) { say(target.Host() + ": " + text) }}
			err = remote.OverSSH(ctx, target, r.binaries, remote.Files{}, remote.Request{Args: args}, printer)
		}
		if err == nil {
			err = take(target.Host(), output.Bytes())
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", target, err))
		}
	}
	return errors.Join(faults...)
}
