package timetrace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/ninja"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// clockSlack allows for the error in a ninja run's origin.
const clockSlack = int64(20 * time.Millisecond)

// steps is the latest ninja run of a log, or else the processes that a build tool started.
type steps struct {
	ninja.Run
	ninja.Schedule
	file     *analyzer.File
	folder   string // from which the outputs are named
	badLines int
	// traces has the traces of the objects of all runs in the log, and whether the build still makes that object.
	traces map[string]bool
	graph  ninja.Graph
	path   []int // the critical one
	// onPath has the time of each of those steps. A path of processes is the observed one, which may hold only a part.
	onPath   map[int]int64
	pathTime int64
	noPath   error
}

func (s *steps) areProcesses() bool { return s.file == nil }

// readSteps gives nil for a log to which no step has been written yet.
func (t *tree) readSteps(file *analyzer.File) (*steps, error) {
	log, err := analyzer.Parse(file, ninja.ReadLog)
	switch {
	case err != nil:
		return nil, err
	case len(log.Steps) == 0 && log.BadLines > 0:
		return nil, file.Fault(errors.New("no line of the ninja log is a step"))
	case len(log.Steps) == 0 && file.Named:
		return nil, file.Fault(errors.New("the ninja log holds no finished step"))
	case len(log.Steps) == 0:
		return nil, nil
	}
	if t.Record != nil && strings.HasPrefix(file.Name, rundir.CapturedDir+"/") {
		log.WrittenSince(t.Record.Started.UnixNano())
	}
	s := &steps{Run: log.Latest(), file: file, folder: path.Dir(t.name(file)), badLines: log.BadLines}
	s.Schedule = s.Run.Schedule()
	graph, err := s.readGraph(filepath.Dir(file.Disk()))
	if unknown := s.Unknown(graph); err == nil && unknown > 0 {
		err = fmt.Errorf("the build graph lacks %s of the log", units.Plural(unknown, "step"))
	}
	s.noPath = err
	if err == nil {
		s.graph, s.path = graph, s.CriticalPath(graph)
	}
	s.onPath, s.traces = map[int]int64{}, map[string]bool{}
	for _, i := range s.path {
		s.onPath[i] = s.Steps[i].Duration()
		s.pathTime += s.onPath[i]
	}
	for _, step := range log.Steps {
		if trace, compiles := s.traceOf(step); compiles {
			_, isMade := s.graph[step.Name()]
			s.traces[trace] = s.traces[trace] || isMade || s.graph == nil
		}
	}
	return s, nil
}

// readGraph takes the graph that the capture stored, or else the manifest. With
// ninja's builddir variable, the log is one folder below that.
func (s *steps) readGraph(dir string) (ninja.Graph, error) {
	if drawing := filepath.Join(dir, buildtree.NinjaGraph); isRegular(drawing) {
		return analyzer.Parse(&analyzer.File{Path: buildtree.NinjaGraph, Stored: drawing}, ninja.ReadDOT)
	}
	if !isRegular(filepath.Join(dir, ninja.ManifestName)) {
		dir = filepath.Join(dir, "..")
		if s.folder == "." || !isRegular(filepath.Join(dir, ninja.ManifestName)) {
			return nil, errors.New("the ninja log has no dependencies, and there is no " + ninja.ManifestName +
				" beside it")
		}
		s.folder = path.Dir(s.folder)
	}
	graph, err := ninja.ReadManifest(ninja.ManifestName, func(name string) (io.ReadCloser, error) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if !isRegular(name) {
			return nil, fmt.Errorf("it includes %s: %w", name, fs.ErrNotExist)
		}
		return input.Open(name)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ninja.ManifestName, err)
	}
	return graph, nil
}

func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// rival is what would be critical if a step took no time: the longest step of that chain that is not
// critical now, if there is one, and the chain's length.
func (s *steps) rival(at int) (output string, time int64) {
	faster := s.Run
	faster.Steps = slices.Clone(s.Steps)
	faster.Steps[at].End = faster.Steps[at].Start
	var longest int64
	for _, i := range faster.CriticalPath(s.graph) {
		step := faster.Steps[i]
		time += step.Duration()
		if _, isCritical := s.onPath[i]; !isCritical && step.Duration() > longest {
			output, longest = step.Name(), step.Duration()
		}
	}
	return output, time
}

// traceOf is the name that a step's trace would have in the tree, unpacked.
func (s *steps) traceOf(step ninja.Step) (name string, compiles bool) {
	return path.Join(s.folder, buildtree.TraceOf(step.Name())), buildtree.IsObject(step.Name())
}

func (s *steps) weightTable(top int) report.Table {
	weight := func(step ninja.Step) int64 { return int64(math.Round(step.Weighted)) }
	heaviest := slices.Clone(s.Steps)
	slices.SortStableFunc(heaviest, func(a, b ninja.Step) int { return cmp.Compare(weight(b), weight(a)) })
	return analyzer.Fill(buildStepsTable.Of(), heaviest, top, func(step ninja.Step) report.Row {
		return analyzer.Sparse(report.Row{
			"step": step.Name(), "weighted_time": weight(step), "time": step.Duration(), "alone": step.Alone,
			"start": step.Start, "other_outputs": strings.Join(step.Outputs[1:], " "),
		})
	})
}

func (s *steps) pathTable() report.Table {
	table := analyzer.Fill(criticalPathTable.Of(), s.path, 0, func(i int) report.Row {
		return report.Row{"step": s.Steps[i].Name(), "time": s.onPath[i], "start": s.Steps[i].Start}
	})
	if s.areProcesses() {
		table.Title += ", as it ran"
	}
	return table
}
