package knobs

import (
	"cmp"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/perfrig/perfrig/internal/topology"
)

const (
	sysctlDir = "proc/sys/kernel/"
	thpDir    = "sys/kernel/mm/transparent_hugepage/"
)

// sysctlSwitch takes any value but 0 for on, since some are bit masks.
func sysctlSwitch(name string) func(*planner, string) error {
	return func(p *planner, value string) error {
		switch current := p.get(sysctlDir + name); {
		case value == off:
			p.want(sysctlDir+name, "0")
		case current == "0":
			p.want(sysctlDir+name, "1")
		default:
			p.want(sysctlDir+name, current)
		}
		return nil
	}
}

// aslr, like hugePages, leaves the rest of a shared machine alone where the
// workload can have the setting for itself.
func aslr(p *planner, value string) error {
	if p.request.Workload && perProcess("aslr", value) {
		p.Process.NoASLR = true
		return canDisableASLR()
	}
	p.want(sysctlDir+"randomize_va_space", map[string]string{off: "0", on: "2"}[value])
	return nil
}

func hugePages(p *planner, value string) error {
	if p.request.Workload && perProcess("thp", value) {
		p.Process.NoTHP = true
		return nil
	}
	mode := cmp.Or(map[string]string{off: "never", on: "always"}[value], value)
	p.want(thpDir+"enabled", mode)
	// A size that does not inherit ignores the file above.
	sizes, _ := fs.Glob(p.host, thpDir+"hugepages-*kB/enabled")
	for _, size := range sizes {
		if own := p.peek(size); own == "always" || own == "madvise" {
			p.want(size, mode)
		}
	}
	return nil
}

// perfAccess only ever opens up: asking for less than there is changes nothing.
func perfAccess(p *planner, value string) error {
	const paranoid = sysctlDir + "perf_event_paranoid"
	level := map[string]int{"user": 2, "kernel": 1, "system": 0, "all": -1}[value]
	current, _ := strconv.Atoi(p.get(paranoid))
	p.want(paranoid, strconv.Itoa(min(level, current)))
	if level <= 1 { // kernel samples are of no use without the symbols' addresses
		p.want(sysctlDir+"kptr_restrict", "0")
	}
	return nil
}

// idle never disables the first state, to which the kernel falls back anyway.
func idle(p *planner, value string) error {
	const shallowLatency = 10 // microseconds
	before := len(p.Targets)
	for _, cpu := range p.online {
		for _, state := range topology.Numbered(p.host, topology.CPUFile(cpu, "cpuidle"), "state") {
			dir := topology.CPUFile(cpu, fmt.Sprintf("cpuidle/state%d/", state))
			latency, _ := topology.Number(p.host, dir+"latency")
			switch {
			case value == on:
				p.want(dir+"disable", "0")
			case state == 0 || value == "shallow" && latency <= shallowLatency:
				p.want(dir+"disable", p.get(dir+"disable"))
			default:
				p.want(dir+"disable", "1")
			}
		}
	}
	if len(p.Targets) == before {
		return lacks("this host has no idle states to choose from")
	}
	return nil
}
