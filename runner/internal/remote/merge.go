package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Merger makes one run of what all hosts deliver. A delivery costs only as much
// as it holds, however many came before.
type Merger struct {
	lock  sync.Mutex
	store *rundir.Writer

	parts   map[[2]string]int // by target and workload
	hosts   map[string]int
	series  map[[3]string]int
	settled map[string]bool // workloads whose series some host has resolved
	lastID  int
	failed  bool
	unsaved bool
	saveDue time.Time
}

// NewMerger goes on with a run. It drops the executions of the parts that are
// not done: rounds from another day must not be mixed with those to come.
func NewMerger(store *rundir.Writer) (*Merger, error) {
	m := &Merger{store: store, hosts: map[string]int{}, series: map[[3]string]int{}, settled: map[string]bool{}}
	done, used := map[[2]string]bool{}, map[string]bool{}
	for _, part := range store.Spread.Parts {
		if part.Done {
			done[[2]string{part.Host, part.Workload}], used[part.Host], m.settled[part.Workload] = true, true, true
		}
	}
	err := store.Retain(func(e *rundir.Execution) bool {
		kept := done[[2]string{e.Host, e.WorkloadID()}]
		m.lastID, m.failed = max(m.lastID, e.ID), m.failed || kept && !e.Outcome.Succeeded()
		return kept
	})
	store.Hosts = slices.DeleteFunc(store.Hosts, func(h rundir.Host) bool { return !used[h.Name] })
	for i := range store.Hosts {
		host := &store.Hosts[i]
		m.hosts[host.Name] = i
		host.Series = slices.DeleteFunc(host.Series, func(s resolved.Series) bool { return !done[[2]string{host.Name, s.WorkloadID()}] })
	}
	for i := range store.Recipe.Series {
		m.series[seriesID(&store.Recipe.Series[i])] = i
	}
	m.indexParts()
	return m, err
}

func seriesID(s *resolved.Series) [3]string { return [3]string{s.WorkloadID(), s.Variant, s.Pass} }

func (m *Merger) indexParts() {
	m.parts, m.store.Planned = map[[2]string]int{}, 0
	for i, part := range m.store.Spread.Parts {
		m.parts[[2]string{part.On, part.Workload}] = i
		m.store.Planned += part.Planned
	}
}

// Failed reports whether an execution has.
func (m *Merger) Failed() bool { return m.failed }

// Shard is the parts that one far side runs.
type Shard struct {
	merger    *Merger
	target    Target
	folder    string
	workloads []string
	host      int         // among the run's, or -1 before the first delivery
	earlier   rundir.Host // what other shards had told of that host
	hooks     string      // where its hooks' logs go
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
		spread.Parts = slices.DeleteFunc(spread.Parts, func(p rundir.Part) bool { return p.On == s.target.String() && !p.Done })
		s.workloads = nil
		for _, w := range workloads {
			spread.Parts, s.workloads = append(spread.Parts, rundir.Part{On: s.target.String(), Workload: w.ID}), append(s.workloads, w.ID)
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
	host := s.takeHost(delivery.Host)
	for _, series := range delivery.Series {
		m.takeSeries(series, host)
	}
	for _, series := range delivery.Series {
		m.settled[series.WorkloadID()] = true
	}
	for _, note := range delivery.Notes {
		sentence, hasStop := strings.CutSuffix(note.Message, ".")
		if note.Message = sentence + " (on " + host.Name + ")"; hasStop {
			note.Message += "."
		}
		if !slices.Contains(m.store.Notes, note) {
			m.store.Notes = append(m.store.Notes, note)
		}
	}
	if err := s.takeExecutions(host.Name); err != nil {
		return fmt.Errorf("cannot merge its results: %w", err)
	}
	for _, workload := range delivery.Done {
		part := s.part(workload)
		part.Host, part.Done, part.Cause = host.Name, true, ""
	}
	m.saveSoon()
	return nil
}

// saveSoon gives saving a twentieth of the time at most, since run.json grows
// with the hosts. A fault shows again when the run is closed.
func (m *Merger) saveSoon() {
	if m.unsaved {
		return
	}
	m.unsaved = true
	time.AfterFunc(time.Until(m.saveDue), func() {
		m.lock.Lock()
		defer m.lock.Unlock()
		if started := time.Now(); m.unsaved {
			_ = m.store.Save()
			m.unsaved, m.saveDue = false, started.Add(20*time.Since(started))
		}
	})
}

// Pause hands the run back until the next delivery. Saving it is then up to the caller.
func (m *Merger) Pause() {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.unsaved = false
}

// End notes why the parts that are not done are not, and returns them.
func (s *Shard) End(cause string) (missing []string) {
	s.merger.lock.Lock()
	defer s.merger.lock.Unlock()
	for _, workload := range s.workloads {
		if part := s.part(workload); !part.Done {
			part.Cause, missing = cause, append(missing, workload)
		}
	}
	return missing
}

// takeSeries lets the first host's series stand for the run. The folder is left
// out of the comparison, since a host gets a new one each time.
func (m *Merger) takeSeries(series resolved.Series, host *rundir.Host) {
	all := &m.store.Recipe.Series
	at, known := m.series[seriesID(&series)]
	switch {
	case !known:
		m.series[seriesID(&series)], *all = len(*all), append(*all, series)
	case !m.settled[series.WorkloadID()]:
		(*all)[at] = series
	default:
		first := (*all)[at]
		if first.Dir = series.Dir; !reflect.DeepEqual(first, series) {
			host.Series = append(host.Series, series)
		}
	}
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
	return rundir.Scan(records, func(e *rundir.Execution, damage error) error {
		if damage != nil {
			return damage
		}
		m.lastID++
		e.ID, e.Host = m.lastID, host
		e.Cause = strings.Replace(e.Cause, " "+rundir.HooksDir+"/", " "+s.hooks+"/", 1)
		m.failed = m.failed || !e.Outcome.Succeeded() && e.Outcome != rundir.Cancelled
		if old := e.Folder; old != "" {
			e.Folder = rundir.Folder(e.ID, e.Key)
			if err := move(root, filepath.Join(from, old), e.Folder); err != nil {
				return err
			}
		}
		return m.store.Append(e)
	})
}

// move replaces what a perfrig that crashed may have left. What is not there needs no moving.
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
		err = errors.Join(err, root.MkdirAll(to, 0o777), move(root, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}
