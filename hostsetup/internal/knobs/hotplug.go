package knobs

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/topology"
)

func onlineFile(cpu int) string { return topology.CPUFile(cpu, "online") }

// onlineNow is the kernel's list. A copy does not keep that list up to date, so
// there the switches count too.
func (p *planner) onlineNow() topology.Set {
	online := p.machine.Online
	if p.host.Real() {
		return online
	}
	if strings.HasSuffix(p.peek(tree.SMTControl), off) {
		online = p.machine.FirstThreads()
	}
	return slices.DeleteFunc(slices.Clone(online), func(cpu int) bool { return p.peek(onlineFile(cpu)) == "0" })
}

// someOffline is the only trace that CPUs leave once they are offline.
func (p *planner) someOffline() bool { return len(p.onlineNow()) < len(p.machine.Present) }

// takeOffline leaves those CPUs that have no switch, such as cpu0 on x86.
func (p *planner) takeOffline(cpus topology.Set) error {
	cpus = cpus.Intersect(p.online)
	stuck := slices.DeleteFunc(slices.Clone(cpus), func(cpu int) bool { return p.peek(onlineFile(cpu)) != "" })
	switch {
	case len(cpus) == 0:
		return nil
	case len(stuck) == len(cpus):
		return lacks("this kernel cannot take CPUs %s offline", stuck)
	case len(stuck) > 0:
		p.outcome.Effective = "partly off"
		p.because("CPUs %s cannot go offline", stuck)
	}
	for _, cpu := range cpus.Minus(stuck) {
		p.want(onlineFile(cpu), "0")
	}
	p.online = p.online.Minus(cpus.Minus(stuck))
	p.saveAroundHotplug()
	return nil
}

// saveAroundHotplug saves what loses an offline CPU for good: the masks of
// interrupts, and the cpusets of cgroup version 1, parents first.
func (p *planner) saveAroundHotplug() {
	for _, path := range p.interruptFiles() {
		p.save(path)
	}
	_ = fs.WalkDir(p.host, topology.CgroupDir+"/cpuset", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			p.save(path + "/cpuset.cpus")
		}
		return nil // a group may vanish meanwhile
	})
}

func smt(p *planner, value string) error {
	control := p.peek(tree.SMTControl)
	siblings := p.online.Minus(p.machine.FirstThreads())
	switch {
	case control == "forceoff" && value == off:
		return nil
	case control == "forceoff":
		return lacks("SMT was forced off, until the next boot")
	case control == "" || strings.HasPrefix(control, "not"):
		return smtWithoutControl(p, control, value, siblings)
	}
	if p.want(tree.SMTControl, value) {
		// Switching SMT on also brings up the CPUs that were offline by hand.
		for _, cpu := range p.machine.Present {
			p.save(onlineFile(cpu))
		}
		p.saveAroundHotplug()
	}
	if value == off {
		p.online = p.online.Minus(siblings)
	} else if control == on && len(p.machine.Cores) == len(p.machine.Online) {
		p.outcome.Effective = off
		p.because("no core has a second thread online")
	}
	return nil
}

func smtWithoutControl(p *planner, control, value string, siblings topology.Set) error {
	switch {
	case len(siblings) > 0 && value == off:
		return p.takeOffline(siblings)
	case len(siblings) > 0, value == off && control != "notsupported" && p.someOffline():
		return nil
	case control != "notsupported" && p.someOffline():
		return lacks("this kernel has no SMT switch, and CPUs %s are offline; host restore brings back those that perfrig took",
			p.machine.Present.Minus(p.onlineNow()))
	}
	return lacks("this host has no SMT")
}

func efficientCores(p *planner, _ string) error {
	processors, _ := p.machine.Processors(p.host) // without them, the PMUs may still tell
	types := p.machine.CoreTypes(p.host, processors, p.policies)
	if at := slices.IndexFunc(types, func(t topology.CoreType) bool { return t.Efficient }); at >= 0 {
		return p.takeOffline(types[at].CPUs)
	}
	_, err := fs.Stat(p.host, "sys/devices/cpu_atom")
	if mayBeHybrid := err == nil || len(processors) > 0 && processors[0].Arm; mayBeHybrid && p.someOffline() {
		return nil
	}
	return lacks("this host has only one kind of core")
}

func otherSockets(p *planner, _ string) error {
	if len(p.machine.Packages) < 2 {
		if p.someOffline() {
			return nil
		}
		return lacks("this host has only one socket")
	}
	used, _ := topology.ParseList(p.wishes["cpus"].value + "," + p.wishes["shield"].value)
	if used = used.Intersect(p.online); len(used) == 0 {
		used = p.online[:min(1, len(p.online))]
	}
	var others topology.Set
	for _, socket := range p.machine.Packages {
		if len(socket.CPUs.Intersect(used)) == 0 {
			others = others.Union(socket.CPUs)
		}
	}
	return p.takeOffline(others)
}
