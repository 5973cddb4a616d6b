package fingerprint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/topology"
)

const (
	cpuDir    = topology.CPUDir + "/"
	kernelDir = "proc/sys/kernel/"
	thpDir    = "sys/kernel/mm/transparent_hugepage/"
)

func (s *sheet) settings() {
	for name, path := range map[string]string{
		"amd_pstate_status":   cpuDir + "amd_pstate/status",
		"aslr":                kernelDir + "randomize_va_space",
		"clocksource":         "sys/devices/system/clocksource/clocksource0/current_clocksource",
		"idle_driver":         cpuDir + "cpuidle/current_driver",
		"intel_pstate_status": cpuDir + "intel_pstate/status",
		"kptr_restrict":       kernelDir + "kptr_restrict",
		"nmi_watchdog":        kernelDir + "nmi_watchdog",
		"numa_balancing":      kernelDir + "numa_balancing",
		"perf_event_paranoid": kernelDir + "perf_event_paranoid",
		"perf_max_rate":       kernelDir + "perf_event_max_sample_rate",
		"thp":                 thpDir + "enabled",
		"thp_defrag":          thpDir + "defrag",
	} {
		s.copy(name, path)
		s.set(name, topology.Chosen(s.facts[name]))
	}
	for name, file := range map[string]string{"isolated_cpus": "isolated", "nohz_full_cpus": "nohz_full"} {
		cpus, err := topology.List(s, cpuDir+file)
		s.fail(name, err)
		s.set(name, cpus)
	}
	for _, name := range s.names(cpuDir + "vulnerabilities") {
		if state := s.word(cpuDir + "vulnerabilities/" + name); state != "Not affected" {
			s.set("vulnerability_"+name, state)
		}
	}
	s.set("pmus", strings.Join(s.pmus(), ","))
	s.set("uncore_khz", s.uncore())
	s.power()
}

// pmus folds the dozens of uncore_cha_N and the like into one name each.
func (s *sheet) pmus() []string {
	names := each(s.names("sys/bus/event_source/devices"), func(name string) string {
		if strings.HasPrefix(name, "uncore_") {
			return strings.TrimRight(name, "_0123456789")
		}
		return name
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (s *sheet) uncore() string {
	const dir = cpuDir + "intel_uncore_frequency/"
	return distinct(each(s.names(dir[:len(dir)-1]), func(domain string) string {
		low, high := s.word(dir+domain+"/min_freq_khz"), s.word(dir+domain+"/max_freq_khz")
		if low == "" {
			return ""
		}
		return low + "-" + high
	}))
}

func (s *sheet) power() {
	const supplies, limits = "sys/class/power_supply", "sys/class/powercap"
	for _, supply := range s.names(supplies) {
		dir := supplies + "/" + supply + "/"
		// A mouse has a battery too, with the scope Device.
		if s.word(dir+"type") != "Battery" || s.word(dir+"scope") == "Device" {
			continue
		}
		if s.word(dir+"status") == "Discharging" {
			s.set("power_source", "battery")
			break
		}
		s.set("power_source", "mains")
	}
	var watts []string
	for _, zone := range s.names(limits) {
		dir := limits + "/" + zone + "/"
		if name := s.word(dir + "name"); strings.HasPrefix(zone, "intel-rapl:") && strings.HasPrefix(name, "package") {
			if microwatts, ok := topology.Number(s, dir+"constraint_0_power_limit_uw"); ok {
				watts = append(watts, fmt.Sprintf("%s: %g W", name, float64(microwatts)/1e6))
			}
		}
	}
	s.set("power_limits", strings.Join(watts, "; "))
}

// cpuSettings samples the first CPU of each package. Reading the energy bias
// interrupts the CPU, and the idle states are dozens of files for each.
func (s *sheet) cpuSettings(m *topology.Machine) {
	var biases, disabled []string
	for _, socket := range m.Packages {
		cpu := socket.CPUs[0]
		biases = append(biases, s.word(topology.CPUFile(cpu, "power/energy_perf_bias")))
		for _, state := range topology.Numbered(s, topology.CPUFile(cpu, "cpuidle"), "state") {
			dir := topology.CPUFile(cpu, fmt.Sprintf("cpuidle/state%d/", state))
			if s.word(dir+"disable") == "1" {
				disabled = append(disabled, s.word(dir+"name"))
			}
		}
	}
	s.set("energy_bias", distinct(biases))
	s.set("idle_states_disabled", distinct(disabled))
}
