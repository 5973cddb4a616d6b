package fingerprint

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/host"
	"github.com/shirou/gopsutil/v3/mem"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

func (s *sheet) system() {
	s.operatingSystem()
	s.copy("kernel_tainted", kernelDir+"tainted")
	s.set("kernel_arguments", speedArguments(s.word("proc/cmdline")))
	for name, file := range map[string]string{"machine_vendor": "sys_vendor", "machine_model": "product_name", "bios_version": "bios_version"} {
		s.set(name, cmp.Or(s.word("sys/class/dmi/id/"+file), s.word("sys/devices/virtual/dmi/id/"+file)))
	}
	s.set("hypervisor", s.hypervisor())
	s.set("container", s.container())

	// gopsutil answers a missing meminfo with zeros.
	memory, err := mem.VirtualMemoryWithContext(s.context())
	s.fail("memory_bytes", err)
	if err == nil && memory.Total > 0 {
		s.set("memory_bytes", memory.Total)
		s.set("swap_bytes", memory.SwapTotal)
		s.set("huge_pages_bytes", memory.HugePagesTotal*memory.HugePageSize)
	}
}

func (s *sheet) operatingSystem() {
	release := cmp.Or(s.word("etc/os-release"), s.word("usr/lib/os-release"))
	s.set("distribution", strings.Trim(topology.Field(release, "PRETTY_NAME", "="), `"'`))
	name := s.word(kernelDir + "hostname")
	if s.live {
		s.thisSystem()
		name, _ = os.Hostname()
	} else {
		s.set(rundir.FactOS, "linux")
		s.copy(rundir.FactKernel, kernelDir+"osrelease")
		s.copy(rundir.FactArchitecture, kernelDir+"arch")
	}
	if name != "" {
		s.set(rundir.FactHostID, fmt.Sprintf("%.6x", sha256.Sum256([]byte(name))))
	}
}

// thisSystem asks for each fact on its own, since host.Info lists every process.
func (s *sheet) thisSystem() {
	s.set(rundir.FactOS, runtime.GOOS)
	s.set("page_size_bytes", os.Getpagesize())
	kernel, err := host.KernelVersionWithContext(s.context())
	s.fail(rundir.FactKernel, err)
	s.set(rundir.FactKernel, kernel)
	architecture, err := host.KernelArch()
	s.fail(rundir.FactArchitecture, err)
	s.set(rundir.FactArchitecture, architecture)
	if s.facts["distribution"] == "" { // only then, since it may start lsb_release
		platform, _, version, _ := host.PlatformInformationWithContext(s.context())
		s.set("distribution", strings.TrimSpace(platform+" "+version))
	}
}

// speedArguments keeps the kernel arguments known to affect speed. The others
// may hold disk ids, addresses and passwords. The names are those of Linux's
// admin-guide/kernel-parameters.
func speedArguments(commandLine string) string {
	known := strings.Fields(`amd_iommu amd_pstate audit clocksource cpufreq cpuidle default_hugepagesz
		hugepages hugepagesz idle init_on_alloc init_on_free intel_idle intel_iommu intel_pstate iommu irqaffinity
		isolcpus kpti l1tf maxcpus mds mem mitigations nmi_watchdog nohz nohz_full nokaslr nopti nosmt nospectre_v1
		nospectre_v2 nowatchdog nr_cpus numa numa_balancing preempt processor pti rcu_nocb_poll rcu_nocbs retbleed
		skew_tick spec_store_bypass_disable spectre_v2 transparent_hugepage tsc tsx`)
	return strings.Join(slices.DeleteFunc(strings.Fields(commandLine), func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		module, _, _ := strings.Cut(name, ".")
		return !slices.Contains(known, module)
	}), " ")
}

func (s *sheet) hypervisor() string {
	// On x86 the CPU says so, which keeps a cloud's bare-metal machines apart.
	x86 := s.facts[rundir.FactArchitecture] == "x86_64"
	machine := s.facts["machine_vendor"] + " " + s.facts["machine_model"]
	if x86 && !slices.Contains(strings.Fields(s.facts["cpu_flags"]), "hypervisor") ||
		strings.Contains(machine, ".metal") {
		return ""
	}
	clues := machine + " " + s.word("sys/hypervisor/type") + " " +
		s.word("sys/devices/system/clocksource/clocksource0/available_clocksource")
	for _, sign := range []struct{ clue, name string }{
		{"VMware", "vmware"}, {"VirtualBox", "virtualbox"}, {"xen", "xen"}, {"kvm-clock", "kvm"}, {"KVM", "kvm"},
		{"hyperv", "hyper-v"}, {"Amazon EC2", "kvm"}, {"Google Compute Engine", "kvm"}, {"QEMU", "qemu"},
		{"Microsoft Corporation Virtual Machine", "hyper-v"},
	} {
		if strings.Contains(clues, sign.clue) {
			return sign.name
		}
	}
	if x86 {
		return "unknown"
	}
	return ""
}

func (s *sheet) container() string {
	for _, sign := range []struct{ path, name string }{
		{"run/secrets/kubernetes.io", "kubernetes"}, {".dockerenv", "docker"},
		{"run/.containerenv", "podman"}, {".singularity.d", "apptainer"},
	} {
		if s.exists(sign.path) {
			return sign.name
		}
	}
	groups := s.word("proc/self/cgroup")
	for _, sign := range []struct{ clue, name string }{
		{"kubepods", "kubernetes"}, {"/docker/", "docker"}, {"/docker-", "docker"}, {"libpod-", "podman"},
		{"/lxc", "lxc"},
	} {
		if strings.Contains(groups, sign.clue) {
			return sign.name
		}
	}
	return s.word("run/systemd/container")
}
