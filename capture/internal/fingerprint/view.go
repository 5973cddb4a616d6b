package fingerprint

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/procstat"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

// workloadView records the share of the host that a process started from here
// gets. In a container, cpuinfo and meminfo describe the whole host.
func (s *sheet) workloadView(m *topology.Machine, dir string) {
	cpus, nodes := topology.Allowed(s)
	if m != nil {
		cpus = cpus.Intersect(m.Online)
	}
	s.set(rundir.FactCPUAffinity, cpus)
	s.set(rundir.FactMemoryAffinity, nodes)
	if s.live {
		s.set(rundir.FactMemoryAffinity, memoryPolicy())
		size := 0
		for _, variable := range os.Environ() {
			size += len(variable) + 1
		}
		s.set("environment_bytes", size)
	}
	if stat, found := procstat.Parse(s.word("proc/self/stat")); found {
		s.set("nice", stat.Nice)
	}
	for line := range strings.Lines(s.word("proc/self/limits")) {
		for label, name := range map[string]string{
			"Max stack size": "stack_limit", "Max open files": "open_files_limit",
			"Max locked memory": "locked_memory_limit",
			"Max address space": "address_space_limit",
		} {
			if rest, found := strings.CutPrefix(line, label); found {
				soft, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
				s.set(name, soft)
			}
		}
	}
	s.containerLimits()
	s.set("filesystem", s.filesystem(dir))
}

// containerLimits records the tightest limit on the way up to the root group.
func (s *sheet) containerLimits() {
	var quotas []float64
	for _, dir := range topology.Cgroups(s, "cpu") {
		if quota, limited := s.cpuQuota(dir); limited {
			quotas = append(quotas, quota)
		}
	}
	if len(quotas) > 0 {
		s.set("cpu_limit", strconv.FormatFloat(slices.Min(quotas), 'g', 6, 64))
	}
	memoryGroups := topology.Cgroups(s, "memory")
	for name, files := range map[string][]string{
		"memory_limit_bytes": {"memory.max", "memory.limit_in_bytes"},
		"memory_high_bytes":  {"memory.high"},
		"swap_limit_bytes":   {"memory.swap.max"},
	} {
		const unlimited = 1 << 62 // version 1 writes a number near 2^63 for "max"
		tightest := int64(unlimited)
		for _, dir := range memoryGroups {
			for _, file := range files {
				if limit, ok := topology.Number(s, dir+"/"+file); ok {
					tightest = min(tightest, limit)
				}
			}
		}
		if tightest < unlimited {
			s.set(name, tightest)
		}
	}
	s.set("cpuset", topology.Cpuset(s))
}

// cpuQuota returns how many CPUs' worth of time a group may use.
func (s source) cpuQuota(dir string) (cpus float64, limited bool) {
	quotaText, periodText, found := strings.Cut(s.word(dir+"/cpu.max"), " ")
	if !found {
		quotaText, periodText = s.word(dir+"/cpu.cfs_quota_us"), s.word(dir+"/cpu.cfs_period_us")
	}
	quota, _ := strconv.ParseInt(quotaText, 10, 64) // "max" and -1 both mean no limit
	period, _ := strconv.ParseInt(periodText, 10, 64)
	return float64(quota) / float64(period), quota > 0 && period > 0
}

// filesystem returns the type of the mount that holds dir.
func (s *sheet) filesystem(dir string) string {
	if s.live {
		dir, _ = filepath.Abs(dir)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
	}
	kind, longest := "", 0
	for line := range strings.Lines(s.word("proc/self/mountinfo")) {
		mount, rest, _ := strings.Cut(line, " - ")
		fields := strings.Fields(mount)
		if len(fields) < 5 {
			continue
		}
		point := strings.TrimSuffix(strings.ReplaceAll(fields[4], `\040`, " "), "/") + "/"
		if strings.HasPrefix(dir+"/", point) && len(point) >= longest { // a later mount hides an earlier one
			kind, _, _ = strings.Cut(rest, " ")
			longest = len(point)
		}
	}
	return kind
}
