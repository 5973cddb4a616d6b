package tuner

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/hostsetup/internal/knobs"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
)

const cpuDir = "sys/devices/system/cpu/"

// ask reads "smt=off turbo=off?", where the question mark makes a knob optional.
func ask(words string) Request {
	var request Request
	for word := range strings.FieldsSeq(words) {
		if word == "run" {
			request.Workload = true
			continue
		}
		word, optional := strings.CutSuffix(word, "?")
		name, value, _ := strings.Cut(word, "=")
		request.Settings = append(request.Settings, Setting{Name: name, Value: value, Optional: optional})
	}
	return request
}

func open(t testing.TB, root string) *Host {
	t.Helper()
	h, err := Open(root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h
}

// summary words a plan: the writes counted by file name and value, then the
// knobs whose effect is not just what was asked.
func summary(result *Result, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	counts := map[string]int{}
	for _, write := range result.Writes {
		counts[filepath.Base(write.Path)+"="+write.To]++
	}
	var words []string
	for _, write := range slices.Sorted(maps.Keys(counts)) {
		words = append(words, fmt.Sprintf("%dx %s", counts[write], write))
	}
	text := strings.Join(words, ", ")
	for _, knob := range result.Knobs {
		if knob.Effective != knob.Requested {
			text += fmt.Sprintf(" [%s: %s]", knob.Name, strings.Trim(knob.Effective+" / "+knob.Reason, " /"))
		}
	}
	return strings.TrimSpace(text)
}

// expectPlan takes a want that ends in … for the start of the summary.
func expectPlan(t *testing.T, root, knobs, want string) {
	t.Helper()
	got := summary(open(t, root).Plan(ask(knobs)))
	if start, open := strings.CutSuffix(want, "…"); got != want && (!open || !strings.HasPrefix(got, start)) {
		t.Errorf("%s:\n got %s\nwant %s", knobs, got, want)
	}
}

// The figures follow from each snapshot's own files: its CPUs, its base_frequency
// or table of steps, and the limits that it had.
func TestPlansOnRealMachines(t *testing.T) {
	const noDriver = "error: cannot set frequency=fixed: this host has no cpufreq driver…"
	for name, plans := range map[string]map[string]string{
		"intel-tigerlake-smt-pstate": {
			"frequency=fixed":                       "1x no_turbo=1, 8x scaling_max_freq=1200000, 8x scaling_min_freq=1200000 [frequency: 1.2 GHz]",
			"idle=shallow":                          "16x disable=1",
			"smt=off energy_preference=performance": "1x control=off, 4x energy_perf_bias=0, 4x energy_performance_preference=performance",
		},
		"intel-raptorlake-hybrid": {
			"frequency=fixed": "1x no_turbo=1, 8x scaling_max_freq=1400000, 12x scaling_max_freq=1900000, 8x scaling_min_freq=1400000, 12x scaling_min_freq=1900000" +
				" [frequency: 1.9 GHz on CPUs 0-11; 1.4 GHz on CPUs 12-19]",
			"e_cores=off frequency=fixed": "1x no_turbo=1, 8x online=0, 12x scaling_max_freq=1900000, 12x scaling_min_freq=1900000 [frequency: 1.9 GHz]",
			"governor=ondemand":           "error: cannot set governor=ondemand: intel_pstate offers only performance, powersave",
		},
		"amd-epyc7451-2s": {
			"frequency=fixed":   "1x boost=0, 96x scaling_min_freq=2300000 [frequency: 2.3 GHz]",
			"frequency=2GHz":    "1x boost=0, 96x scaling_max_freq=1800000, 96x scaling_min_freq=1800000 [frequency: 1.8 GHz / the next step down that acpi-cpufreq has]",
			"other_sockets=off": "48x online=0",
			"prefetchers=off":   "error: cannot set prefetchers=off: perfrig does not know how the AMD EPYC 7451…",
		},
		"kunpeng920-2s": {
			"frequency=fixed":   noDriver,
			"smt=off?":          "[smt: this host has no SMT]",
			"other_sockets=off": "64x online=0",
		},
		"nvidia-gb10-cppc": {
			"frequency=fixed": "10x scaling_min_freq=2808000, 10x scaling_min_freq=3900000 [frequency: 2.808 GHz on CPUs 0-4,10-14; 3.9 GHz on CPUs 5-9,15-19]",
			"e_cores=off":     "10x online=0",
		},
		"intel-x7550-4s": {
			"smt=off frequency=fixed": "32x online=0, 32x scaling_max_freq=1995000, 32x scaling_min_freq=1995000 [turbo: this host has no turbo switch] [frequency: 1.995 GHz]",
			"idle=off":                "error: cannot set idle=off: this host has no /sys/devices/system/cpu/cpu0/cpuidle/state0/disable",
		},
		"intel-cascadelake-2s-snc":   {"frequency=fixed": noDriver, "smt=off": "1x control=off"},
		"intel-haswell-offline-cpu0": {"frequency=fixed": noDriver, "other_sockets=off": "8x online=0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := hosttest.Sample(t, name)
			before := hosttest.Read(root)
			for knobs, want := range plans {
				expectPlan(t, root, knobs, want)
			}
			setUp(t, root, "preset=stable other_sockets=off? e_cores=off? idle=shallow?")
			if again, err := open(t, root).Plan(ask("preset=stable")); err != nil || len(again.Writes) > 0 {
				t.Errorf("after the setup there is more to write: %s", summary(again, err))
			}
			restore(t, root)
			expectUnchanged(t, before, root)
		})
	}
}

func TestPlansOfEachKnob(t *testing.T) {
	root := hosttest.Tree(t, hosttest.Workstation())
	for knobs, want := range map[string]string{
		"frequency=1GHz smt=off":   "1x control=off, 1x max_perf_pct=100, 1x no_turbo=1, 2x scaling_max_freq=1000000, 2x scaling_min_freq=1000000 [frequency: 1 GHz]",
		"frequency=3GHz smt=off":   "1x control=off, 1x max_perf_pct=100, 1x no_turbo=1, 2x scaling_max_freq=2000000, 2x scaling_min_freq=2000000 [frequency: 2 GHz / the most without turbo]",
		"frequency=9GHz":           "error: cannot set frequency=9GHz: these CPUs run from 800 MHz to 4 GHz",
		"frequency=fixed turbo=on": "error: frequency turns turbo off, so it cannot go with turbo=on",
		"preset=stable turbo=on smt=keep energy_preference=power": "4x energy_perf_bias=15, 4x energy_performance_preference=power, 1x nmi_watchdog=0, 1x numa_balancing=0" +
			" [governor: left alone for energy_preference=power] [frequency: left alone for turbo=on]",
		"governor=performance energy_preference=power": "error: cannot set energy_preference=power: the performance governor allows no other…",
		"uncore=fixed":                      "2x max_freq_khz=2400000, 2x min_freq_khz=2400000 [uncore: 2.4 GHz]",
		"uncore=1GHz other_sockets=off":     "1x max_freq_khz=1000000, 1x min_freq_khz=1000000, 2x online=0 [uncore: 1 GHz]",
		"idle=shallow":                      "4x disable=1",
		"idle=off":                          "8x disable=1",
		"prefetchers=off":                   "4x msr#0x1a4=0x2f",
		"prefetchers=on smt=on turbo=on":    "",
		"numa_balancing=on":                 "",
		"aslr=false thp=off":                "2x enabled=never, 1x randomize_va_space=0",
		"run thp=off cpus=1 memory_nodes=0": "",
		"perf_access=kernel":                "1x kptr_restrict=0, 1x perf_event_paranoid=1",
		"irq_affinity=0-1":                  "1x default_smp_affinity=3, 2x smp_affinity_list=0-1",
		"irq_affinity=away":                 "error: cannot set irq_affinity=away: away from what?…",
		"shield=2-3 irq_affinity=away": "1x cgroup.subtree_control#cpuset=on, 1x cpuset.cpus.partition=root, 1x cpuset.cpus=2-3, 1x default_smp_affinity=3, 1x perfrig=present," +
			" 2x smp_affinity_list=0-1 [irq_affinity: 0-1]",
		"shield=0-3":                   "error: cannot set shield=0-3: that leaves no CPU…",
		"run swap=off":                 "1x cgroup.subtree_control#memory=on, 1x memory.swap.max=0, 1x perfrig=present",
		"run smt=off cpus=2":           "error: cannot set cpus=2: CPUs 2 are not there: with these settings, 0-1 are online",
		"run memory_nodes=5":           "error: cannot set memory_nodes=5: memory can be had only from nodes 0-1",
		"run cpus=1 other_sockets=off": "1x online=0 [other_sockets: partly off / CPUs 0 cannot go offline]",
		"drop_caches=on":               "error: cannot set drop_caches=on: it acts on a workload that perfrig starts…",
		"e_cores=off":                  "error: cannot set e_cores=off: this host has only one kind of core",
		"e_cores=off?":                 "[e_cores: this host has only one kind of core]",
	} {
		expectPlan(t, root, knobs, want)
	}
}

func TestBaseFrequencyOfEachDriver(t *testing.T) {
	const policy = cpuDir + "cpufreq/policy0/"
	for _, test := range []struct {
		driver, want string
		files        map[string]string
	}{
		{"amd-pstate-epp", "1x boost=0, 1x scaling_max_freq=2450000, 1x scaling_min_freq=2450000 [frequency: 2.45 GHz]",
			map[string]string{cpuDir + "cpu0/acpi_cppc/nominal_freq": "2450", policy + "boost": "1"}},
		{"intel_cpufreq", "1x no_turbo=1, 1x scaling_max_freq=2600000, 1x scaling_min_freq=2600000 [frequency: 2.6 GHz]",
			map[string]string{"proc/cpuinfo": "model name : Xeon @ 2.60GHz", cpuDir + "intel_pstate/no_turbo": "0"}},
		{"acpi-cpufreq", "1x cpb=0, 1x scaling_max_freq=2000000, 1x scaling_min_freq=2000000 [frequency: 2 GHz / the firmware's limit]",
			map[string]string{policy + "scaling_available_frequencies": "3500000 2000000", policy + "bios_limit": "2000000", policy + "cpb": "1"}},
		{"novel", "1x scaling_min_freq=3500000 [turbo: this host has no turbo switch] [frequency: 3.5 GHz / novel states no base, so this is its highest]", nil},
	} {
		root := hosttest.Tree(t, map[string]string{
			cpuDir + "online": "0", policy + "scaling_driver": test.driver, policy + "cpuinfo_min_freq": "400000",
			policy + "cpuinfo_max_freq": "3500000", policy + "scaling_min_freq": "400000", policy + "scaling_max_freq": "3500000",
		})
		hosttest.Write(t, root, test.files)
		expectPlan(t, root, "frequency=fixed", test.want)
	}
}

func TestBadKnobsAreRefusedWithTheCure(t *testing.T) {
	for setting, want := range map[string]string{
		"smtt=off":         `did you mean "smt"`,
		"epp=performance":  `did you mean "energy_preference"`,
		"smt=forceoff":     `smt cannot be "forceoff"`,
		"frequency=2000":   "not a frequency with its unit",
		"frequency=-1GHz":  "not a frequency with its unit",
		"cpus=3-1":         "not a list such as 0-3,8",
		"cpus=":            "the list is empty",
		"governor=../../x": "is not a name",
		"preset=stabel":    `did you mean "stable"`,
	} {
		name, value, _ := strings.Cut(setting, "=")
		if _, err := knobs.Canonical(name, value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
}
