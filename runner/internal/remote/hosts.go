package remote

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/rundir"
)

// takeHost stores what a shard tells of its host, together with what earlier
// shards on that host have told.
func (s *Shard) takeHost(told rundir.Host) {
	m := s.merger
	if s.host < 0 {
		name := s.target.Host()
		if s.target.Slurm {
			name = cmp.Or(told.Name, name)
		}
		s.host = m.place(name, &told)
		s.earlier = m.store.Hosts[s.host]
	}
	host := &m.store.Hosts[s.host]
	told.Name, told.Series = host.Name, host.Series
	*host = Joined(s.earlier, told)
}

// place finds the host's entry. One that has changed since, as with a new kernel,
// other knobs or another commit, gets another: "node#2".
func (m *Merger) place(name string, told *rundir.Host) int {
	for count, numbered := 2, name; ; count++ {
		at, known := m.hosts[numbered]
		if !known {
			m.hosts[numbered] = len(m.store.Hosts)
			m.store.Hosts = append(m.store.Hosts, rundir.Host{Name: numbered})
			return m.hosts[numbered]
		}
		if Change(&m.store.Hosts[at], told) == "" {
			return at
		}
		numbered = fmt.Sprintf("%s#%d", name, count)
	}
}

// Unnumbered is the name of a host without the number that place may have given it.
func Unnumbered(host string) string {
	name, _, _ := strings.Cut(host, "#")
	return name
}

// Change names a fact in which two stays on a host differ, so that their samples must not be pooled. It may be empty.
func Change(earlier, later *rundir.Host) string {
	before, now := decisiveFacts(earlier), decisiveFacts(later)
	names := slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(now)))
	for _, name := range names {
		was, is := cmp.Or(before[name], "unknown"), cmp.Or(now[name], "unknown")
		if was != is {
			return fmt.Sprintf("%s was %s, and is %s", name, was, is)
		}
	}
	return ""
}

func decisiveFacts(host *rundir.Host) map[string]string {
	facts := maps.Clone(host.Fingerprint)
	maps.DeleteFunc(facts, func(name, _ string) bool {
		return !rundir.IsSetting(name) && !slices.Contains([]string{
			rundir.FactOS, rundir.FactArchitecture, rundir.FactKernel, rundir.FactCPUModel, rundir.FactCPUCount,
			rundir.FactHostID,
			rundir.FactAccelerators, rundir.FactNVIDIADriver, rundir.FactAMDDriver, rundir.FactAscendDriver,
		}, name)
	})
	if host.Git != nil && facts != nil {
		facts["the commit"] = host.Git.Commit
	}
	return facts
}

// Joined adds up the conditions of two stays on a host, and leaves out the time
// between them, in which others may have used it.
func Joined(earlier, later rundir.Host) rundir.Host {
	if earlier.Fingerprint == nil {
		return later
	}
	both := later
	both.Knobs, both.Notes = union(earlier.Knobs, later.Knobs), union(earlier.Notes, later.Notes)
	both.RecordedEnv = map[string]*string{}
	maps.Copy(both.RecordedEnv, earlier.RecordedEnv)
	maps.Copy(both.RecordedEnv, later.RecordedEnv)
	if len(earlier.After) == 0 || len(later.After) == 0 {
		both.After = nil // a stay that was cut off has no end
		return both
	}
	both.Before, both.After = earlier.Before, map[string]float64{}
	for name, value := range later.After {
		if grows(name) {
			value += earlier.After[name] - later.Before[name]
		}
		both.After[name] = value
	}
	return both
}

func grows(condition string) bool {
	return !strings.HasPrefix(condition, "load_") &&
		!slices.Contains([]string{rundir.OnlineCPUs, rundir.PinnedCPUs, rundir.AvailableMemory, rundir.Temperature},
			condition)
}

func union[T any](first, second []T) []T {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.ContainsFunc(all, func(other T) bool { return reflect.DeepEqual(item, other) }) {
			all = append(all, item)
		}
	}
	return all
}
