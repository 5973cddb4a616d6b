package hosttest

import (
	"fmt"
	"strings"
)

// Workstation is the files of a made-up machine that has nearly every knob: two
// sockets, each of one core with two threads, under intel_pstate with a base of
// 2 GHz. CPUs 0 and 2 are one core, 1 and 3 the other. Several settings are not
// the kernel's defaults, so that restoring constants would show.
func Workstation() map[string]string {
	const cpus = "sys/devices/system/cpu/"
	files := map[string]string{}
	add := func(dir string, pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			files[dir+pairs[i]] = pairs[i+1]
		}
	}
	add(cpus, "online", "0-3", "present", "0-3", "smt/control", "on")
	add(cpus+"intel_pstate/", "status", "active", "no_turbo", "0", "min_perf_pct", "20", "max_perf_pct", "90")
	add("proc/", "cpuinfo", "processor : 0\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : 85\nmodel name : Made-up CPU @ 2.00GHz\nflags : fpu lm\n",
		"meminfo", "MemTotal: 8388608 kB\nMemAvailable: 4194304 kB\nSwapTotal: 1048576 kB")
	add("proc/sys/kernel/", "randomize_va_space", "1", "numa_balancing", "3", "nmi_watchdog", "1", "perf_event_paranoid", "4",
		"kptr_restrict", "2", "random/boot_id", "first-boot")
	add("proc/irq/", "default_smp_affinity", "0000000f", "9/smp_affinity_list", "0-3", "24/smp_affinity_list", "3")
	add("sys/kernel/mm/transparent_hugepage/", "enabled", "[always] madvise never",
		"hugepages-64kB/enabled", "always inherit [madvise] never", "hugepages-2048kB/enabled", "always [inherit] madvise never")
	add("sys/fs/cgroup/", "cgroup.controllers", "cpuset cpu memory", "cgroup.subtree_control", "cpu")
	for socket := range 2 {
		add(fmt.Sprintf("sys/devices/system/node/node%d/", socket), "cpulist", fmt.Sprintf("%d,%d", socket, socket+2))
		add(fmt.Sprintf("%sintel_uncore_frequency/package_%02d_die_00/", cpus, socket),
			"min_freq_khz", "1200000", "max_freq_khz", "2000000", "initial_min_freq_khz", "800000", "initial_max_freq_khz", "2400000")
	}
	for cpu := range 4 {
		own, id := fmt.Sprintf("%scpu%d/", cpus, cpu), fmt.Sprint(cpu)
		if cpu > 0 {
			add(own, "online", "1")
		}
		add(own, "topology/physical_package_id", fmt.Sprint(cpu%2), "topology/thread_siblings_list", fmt.Sprintf("%d,%d", cpu%2, cpu%2+2),
			"power/energy_perf_bias", "6")
		for state, latency := range []string{"0", "2", "133"} {
			add(fmt.Sprintf("%scpuidle/state%d/", own, state), "name", fmt.Sprint("C", state), "latency", latency, "disable", "0")
		}
		add(cpus+"cpufreq/policy"+id+"/", "affected_cpus", id, "related_cpus", id, "scaling_driver", "intel_pstate",
			"scaling_governor", "powersave", "scaling_available_governors", "performance powersave", "scaling_setspeed", "<unsupported>",
			"energy_performance_preference", "balance_power", "base_frequency", "2000000", "cpuinfo_min_freq", "800000", "cpuinfo_max_freq", "4000000",
			"scaling_min_freq", "800000", "scaling_max_freq", []string{"4000000", "1500000"}[cpu%2])
		add("dev/cpu/"+id, "/msr", strings.Repeat("\x00", 0x1a4)+"\x20"+strings.Repeat("\x00", 7))
	}
	return files
}
