package fingerprint

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/load"
	"github.com/shirou/gopsutil/v3/mem"

	"github.com/perfrig/perfrig/internal/procstat"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

const (
	second      = 1e9
	microsecond = 1e3
)

// gauges collects the conditions.
type gauges struct {
	source
	values map[string]float64
}

// Conditions reads the gauges and running totals that rundir names. Pinned is
// the workload's CPUs; without any, those of this process.
func Conditions(root string, pinned []int) map[string]float64 {
	g := &gauges{source: newSource(root), values: map[string]float64{}}
	uptime, _, _ := strings.Cut(g.word("proc/uptime"), " ")
	g.add(rundir.Clock, uptime, second)
	if m, err := topology.Read(g); err == nil {
		if len(pinned) == 0 {
			pinned, _ = topology.Allowed(g)
		}
		g.cpuTimes(m.Online, topology.NewSet(pinned...).Intersect(m.Online))
		g.thermal(m)
	}
	g.ownTime("self", 0)
	g.load()
	g.memory()
	g.quota()
	for _, resource := range []string{"cpu", "io", "memory"} {
		some, _, _ := strings.Cut(g.word("proc/pressure/"+resource), "\n")
		_, total, _ := strings.Cut(some, "total=")
		g.add(resource+rundir.PressureSuffix, total, microsecond)
	}
	return g.values
}

// add counts a number, and leaves the gauge absent if there is none.
func (g *gauges) add(name, text string, unit float64) {
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value < 1e20 {
		g.values[name] += value * unit
	}
}

func (g *gauges) cpuTimes(online, pinned topology.Set) {
	g.values[rundir.OnlineCPUs] = float64(len(online))
	busy := func(t cpu.TimesStat) float64 { return (t.User + t.Nice + t.System + t.Irq + t.Softirq) * second }
	if all, _ := cpu.TimesWithContext(g.context(), false); len(all) == 1 {
		g.values[rundir.BusyTime], g.values[rundir.StealTime] = busy(all[0]), all[0].Steal*second
	}
	if len(pinned) == 0 || len(pinned) == len(online) {
		return
	}
	g.values[rundir.PinnedCPUs] = float64(len(pinned))
	times, _ := cpu.TimesWithContext(g.context(), true)
	for _, t := range times {
		if id, err := strconv.Atoi(strings.TrimPrefix(t.CPU, "cpu")); err == nil && pinned.Has(id) {
			g.values[rundir.PinnedBusyTime] += busy(t)
		}
	}
}

// ownTime adds up a process and its descendants. The kernel credits a child's
// time to the parent only once it has ended, and the launcher has not.
func (g *gauges) ownTime(pid string, depth int) {
	const deepest = 8
	stat, found := procstat.Parse(g.word("proc/" + pid + "/stat"))
	if !found || stat.CPU < 0 || depth > deepest {
		return
	}
	g.values[rundir.OwnTime] += float64(stat.CPU)
	for _, thread := range g.names("proc/" + pid + "/task") {
		for child := range strings.FieldsSeq(g.word("proc/" + pid + "/task/" + thread + "/children")) {
			g.ownTime(child, depth+1)
		}
	}
}

func (g *gauges) load() {
	// Without a whole loadavg, gopsutil would panic or ask this host's kernel.
	fields := strings.Fields(g.word("proc/loadavg"))
	notNumber := func(field string) bool {
		return strings.Trim(field, "0123456789.") != "" || strings.Count(field, ".") != 1
	}
	if len(fields) < 3 || slices.ContainsFunc(fields[:3], notNumber) {
		return
	}
	if average, err := load.AvgWithContext(g.context()); err == nil {
		g.values[rundir.Load1], g.values[rundir.Load5], g.values[rundir.Load15] = average.Load1, average.Load5, average.Load15
	}
}

func (g *gauges) memory() {
	if memory, err := mem.VirtualMemoryWithContext(g.context()); err == nil && memory.Total > 0 {
		g.values[rundir.AvailableMemory] = float64(memory.Available)
	}
	events, page := g.word("proc/vmstat"), float64(os.Getpagesize())
	g.add(rundir.SwappedIn, topology.Field(events, "pswpin", " "), page)
	g.add(rundir.SwappedOut, topology.Field(events, "pswpout", " "), page)
	for _, dir := range topology.Cgroups(g, "memory") {
		if kills := topology.Field(g.word(dir+"/memory.events")+g.word(dir+"/memory.oom_control"), "oom_kill", " "); kills != "" {
			g.add(rundir.OOMKills, kills, 1)
			break
		}
	}
}

// quota counts throttling in each group that sets a limit, which is where the
// kernel accounts for it.
func (g *gauges) quota() {
	for _, dir := range topology.Cgroups(g, "cpu") {
		if _, limited := g.cpuQuota(dir); limited {
			stat := g.word(dir + "/cpu.stat")
			g.add(rundir.QuotaThrottles, topology.Field(stat, "nr_throttled", " "), 1)
			g.add(rundir.QuotaTime, topology.Field(stat, "throttled_usec", " "), microsecond)
			g.add(rundir.QuotaTime, topology.Field(stat, "throttled_time", " "), 1)
		}
	}
}

// thermal reads one CPU of each core and package, since the others repeat its counts.
func (g *gauges) thermal(m *topology.Machine) {
	if g.exists(topology.CPUFile(m.Online[0], "thermal_throttle")) {
		for _, core := range m.Cores {
			g.add(rundir.CoreThrottles, g.word(topology.CPUFile(core[0], "thermal_throttle/core_throttle_count")), 1)
		}
		for _, socket := range m.Packages {
			g.add(rundir.PackageThrottles,
				g.word(topology.CPUFile(socket.CPUs[0], "thermal_throttle/package_throttle_count")), 1)
		}
	}
	// Other zones ask the firmware or a radio, which can take many milliseconds.
	const zones = "sys/class/thermal"
	for _, zone := range topology.Numbered(g, zones, "thermal_zone") {
		dir := zones + "/thermal_zone" + strconv.Itoa(zone)
		if kind := g.word(dir + "/type"); kind == "x86_pkg_temp" || strings.HasPrefix(kind, "cpu") {
			if millidegrees, ok := topology.Number(g, dir+"/temp"); ok {
				g.values[rundir.Temperature] = max(g.values[rundir.Temperature], float64(millidegrees)/1000)
			}
		}
	}
}
