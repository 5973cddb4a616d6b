package remote

import (
	"reflect"
	"slices"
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

// NewMerger goes on with a run. Of the parts that are not done, it keeps the
// executions that are continued, and sets the others aside.
func NewMerger(store *rundir.Writer, continued func(*rundir.Execution) bool) (*Merger, error) {
	m := &Merger{store: store, hosts: map[string]int{}, series: map[[3]string]int{}, settled: map[string]bool{}}
	done, used := map[[2]string]bool{}, map[string]bool{}
	for _, part := range store.Spread.Parts {
		if part.Done {
			done[[2]string{Unnumbered(part.Host), part.Workload}] = true
			m.settled[part.Workload] = true
		}
	}
	var err error
	m.lastID, err = store.SetAside(func(e *rundir.Execution) bool {
		kept := done[[2]string{Unnumbered(e.Host), e.WorkloadID()}] || continued(e)
		if kept {
			used[e.Host] = true
			m.failed = m.failed || !e.Outcome.Succeeded() && e.Outcome != rundir.Cancelled
		}
		return kept
	})
	store.Hosts = slices.DeleteFunc(store.Hosts, func(h rundir.Host) bool { return !used[h.Name] })
	for i := range store.Hosts {
		host := &store.Hosts[i]
		m.hosts[host.Name] = i
		host.Series = slices.DeleteFunc(host.Series, func(s resolved.Series) bool {
			return !done[[2]string{Unnumbered(host.Name), s.WorkloadID()}]
		})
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

// Note adds a note to the run, once. No delivery may be under way elsewhere.
func (m *Merger) Note(note rundir.Note) {
	if !slices.Contains(m.store.Notes, note) {
		m.store.Notes = append(m.store.Notes, note)
	}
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

// takeSeries lets the first host's series stand for the run. The folder is left
// out of the comparison, since a host gets a new one each time.
func (m *Merger) takeSeries(series resolved.Series, host *rundir.Host) {
	all := &m.store.Recipe.Series
	at, known := m.series[seriesID(&series)]
	switch {
	case !known:
		m.series[seriesID(&series)] = len(*all)
		*all = append(*all, series)
	case !m.settled[series.WorkloadID()]:
		(*all)[at] = series
	default:
		first := (*all)[at]
		first.Dir = series.Dir
		if !reflect.DeepEqual(first, series) {
			host.Series = append(host.Series, series)
		}
	}
}
