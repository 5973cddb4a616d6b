package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Shard is the parts that one far side runs.
type Shard struct {
	merger    *Merger
	target    Target
	folder    string
	workloads []string
	host      int                       // among the run's, or -1 before the first delivery
	earlier   rundir.Host               // what other shards had told of that host
	hooks     string                    // where its hooks' logs go
	last      map[int]*rundir.Execution // those of the last delivery that had any, by the far side's id
}

// Shard expects the workloads from a target, delivered in folder.
func (m *Merger) Shard(target Target, workloads []string, folder string) *Shard {
	return &Shard{merger: m, target: target, folder: folder, workloads: workloads, host: -1}
}

// Folder is where the files of a delivery are put.
func (s *Shard) Folder() string { return s.folder }

func (s *Shard) part(workload string) *rundir.Part {
	if at, known := s.merger.parts[[2]string{s.target.String(), workload}]; known && slices.Contains(s.workloads, workload) {
		return &s.merger.store.Spread.Parts[at]
	}
	return new(rundir.Part)
}

// Started corrects the plan by what the host has made of the recipe.
func (s *Shard) Started(workloads []Workload) {
	m := s.merger
	m.lock.Lock()
	defer m.lock.Unlock()
	spread := m.store.Spread
	if !spread.Share && !slices.EqualFunc(workloads, s.workloads, func(w Workload, id string) bool { return w.ID == id }) {
		spread.Parts = slices.DeleteFunc(spread.Parts, func(p rundir.Part) bool {
			return p.On == s.target.String() && !p.Done
		})
		s.workloads = nil
		for _, w := range workloads {
			spread.Parts = append(spread.Parts, rundir.Part{On: s.target.String(), Workload: w.ID})
			s.workloads = append(s.workloads, w.ID)
		}
		m.indexParts()
	}
	for _, w := range workloads {
		part := s.part(w.ID)
		m.store.Planned, part.Planned = m.store.Planned+w.Planned-part.Planned, w.Planned
	}
}

// Deliver moves the executions in the shard's folder into the run.
func (s *Shard) Deliver(delivery *Delivery) error {
	m := s.merger
	m.lock.Lock()
	defer m.lock.Unlock()
	if delivery.Host != nil {
		s.takeHost(*delivery.Host)
		m.saveSoon()
	}
	if s.host < 0 {
		return errors.New("it sent results ahead of its fingerprint")
	}
	host := &m.store.Hosts[s.host]
	for _, series := range delivery.Series {
		m.takeSeries(series, host)
	}
	for _, series := range delivery.Series {
		m.settled[series.WorkloadID()] = true
	}
	for _, note := range delivery.Notes {
		sentence, hasStop := strings.CutSuffix(note.Message, ".")
		note.Message = sentence + " (on " + host.Name + ")"
		if hasStop {
			note.Message += "."
		}
		m.Note(note)
	}
	if err := s.takeExecutions(host.Name); err != nil {
		return fmt.Errorf("cannot merge its results: %w", err)
	}
	for _, workload := range delivery.Done {
		part := s.part(workload)
		part.Host, part.Done, part.Cause = host.Name, true, ""
	}
	return nil
}

// End notes why the parts that are not done are not, and returns them.
func (s *Shard) End(cause string) (missing []string) {
	s.merger.lock.Lock()
	defer s.merger.lock.Unlock()
	for _, workload := range s.workloads {
		if part := s.part(workload); !part.Done {
			part.Cause = cause
			missing = append(missing, workload)
		}
	}
	return missing
}

func (s *Shard) takeExecutions(host string) error {
	m := s.merger
	root, err := os.OpenRoot(m.store.Abs)
	if err != nil {
		return err
	}
	defer root.Close()
	from, err := filepath.Rel(m.store.Abs, s.folder)
	if err != nil {
		return err
	}
	records, err := root.Open(filepath.Join(from, rundir.ExecutionsFile))
	if err != nil {
		return err
	}
	defer records.Close()
	if s.hooks == "" {
		s.hooks = path.Join(rundir.HooksDir, fmt.Sprintf("%04d-%s", m.lastID+1, rundir.Slug(host)))
	}
	if err := errors.Join(root.MkdirAll(rundir.ExecutionsDir, 0o777), moveAll(root, filepath.Join(from, rundir.HooksDir), s.hooks)); err != nil {
		return err
	}
	earlier := s.last
	taken := map[int]*rundir.Execution{}
	return rundir.Scan(records, func(e *rundir.Execution, damage error) error {
		if damage != nil {
			return nil // a task that was killed may have left half a line
		}
		before := earlier[e.ID]
		taken[e.ID], s.last = e, taken
		e.Host = host
		return s.take(root, from, e, before)
	})
}

// take stores an execution. One that comes again, since its after hook has changed it, replaces what it was before.
func (s *Shard) take(root *os.Root, from string, e, before *rundir.Execution) error {
	m := s.merger
	if before != nil {
		e.ID = before.ID
	} else {
		m.lastID++
		e.ID = m.lastID
	}
	e.Cause = strings.Replace(e.Cause, " "+rundir.HooksDir+"/", " "+s.hooks+"/", 1)
	m.failed = m.failed || !e.Outcome.Succeeded() && e.Outcome != rundir.Cancelled
	if old := e.Folder; old != "" {
		e.Folder = rundir.Folder(e.ID, e.Key)
		if err := move(root, filepath.Join(from, old), e.Folder); err != nil {
			return err
		}
	}
	switch {
	case before == nil:
		return m.store.Append(e)
	case before.Outcome != e.Outcome:
		return m.store.Revise(e)
	}
	return nil
}

// move replaces what is in its way. What is not there needs no moving.
func move(root *os.Root, from, to string) error {
	err := root.Rename(from, to)
	if errors.Is(err, fs.ErrExist) {
		err = errors.Join(root.RemoveAll(to), root.Rename(from, to))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func moveAll(root *os.Root, from, to string) error {
	entries, err := fs.ReadDir(root.FS(), filepath.ToSlash(from))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, root.MkdirAll(to, 0o777),
			move(root, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}
