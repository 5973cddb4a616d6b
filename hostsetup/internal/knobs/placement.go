package knobs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/topology"
)

// onlineList reads a list of CPUs, all of which must be online when the plan holds.
func (p *planner) onlineList(value string) (topology.Set, error) {
	cpus, _ := topology.ParseList(value) // checked with the request
	if missing := cpus.Minus(p.online); len(missing) > 0 {
		return nil, lacks("CPUs %s are not there: with these settings, %s are online", missing, p.online)
	}
	p.outcome.Effective = cpus.String()
	return cpus, nil
}

// useGroup gives the workload perfrig's control group, with one controller.
func (p *planner) useGroup(controller string) error {
	if !slices.Contains(strings.Fields(p.peek(topology.CgroupDir+"/cgroup.controllers")), controller) {
		return lacks("it needs cgroup version 2 with the %s controller at /%s", controller, topology.CgroupDir)
	}
	p.want(tree.Controller+controller, on)
	if !p.Process.Group {
		p.want(tree.Group, tree.Present)
	}
	p.Process.Group = true
	return nil
}

// wantInGroup asks for a file that may not exist yet, and will begin as initial.
func (p *planner) wantInGroup(name, initial, value string) {
	path := tree.Group + "/" + name
	p.target(Target{Path: path, From: cmp.Or(p.peek(path), initial), To: value})
}

// shield makes a partition of the kind "root". An "isolated" one does not
// balance load, so all threads of a workload would stay on one CPU.
func shield(p *planner, value string) error {
	cpus, err := p.onlineList(value)
	if err != nil {
		return err
	}
	if len(cpus) == len(p.online) {
		return lacks("that leaves no CPU for the rest of the system")
	}
	if err := p.useGroup("cpuset"); err != nil {
		return err
	}
	p.wantInGroup("cpuset.cpus", "", cpus.String())
	p.wantInGroup("cpuset.cpus.partition", "member", "root")
	p.shielded, p.Process.CPUs = cpus, cpus
	return nil
}

func swap(p *planner, _ string) error {
	if topology.Field(p.peek("proc/meminfo"), "SwapTotal", ":") == "0 kB" {
		return nil
	}
	if err := p.useGroup("memory"); err != nil {
		return err
	}
	p.wantInGroup("memory.swap.max", "max", "0")
	return nil
}

func dropCaches(p *planner, value string) error {
	p.Process.DropCaches = value == on
	return nil
}

// pinCPUs refuses what the kernel would cut down without a word.
func pinCPUs(p *planner, value string) error {
	cpus, err := p.onlineList(value)
	if err != nil {
		return err
	}
	allowed := p.shielded
	if allowed == nil {
		allowed = topology.Cpuset(p.host)
	}
	if outside := cpus.Minus(allowed); len(allowed) > 0 && len(outside) > 0 {
		return lacks("CPUs %s are outside the workload's cpuset, %s", outside, allowed)
	}
	p.Process.CPUs = cpus
	return nil
}

func bindMemory(p *planner, value string) error {
	nodes, _ := topology.ParseList(value)
	_, usable := topology.Allowed(p.host)
	present := topology.Numbered(p.host, topology.NodeDir, "node")
	if len(usable) == 0 {
		usable = present
	}
	switch missing := nodes.Minus(usable); {
	case len(present) == 0:
		return lacks("this kernel has no NUMA support")
	case len(missing) > 0:
		return lacks("memory can be had only from nodes %s", usable)
	}
	p.outcome.Effective, p.Process.Nodes = nodes.String(), nodes
	return nil
}

func (p *planner) interruptFiles() []string {
	var paths []string
	for _, irq := range topology.Numbered(p.host, "proc/irq", "") {
		paths = append(paths, fmt.Sprintf("proc/irq/%d/smp_affinity_list", irq))
	}
	return paths
}

// interrupts moves those that may run elsewhere than on the chosen CPUs. One
// that is partly there already keeps that part, so that queues stay spread.
func interrupts(p *planner, value string) error {
	cpus := p.online.Minus(p.Process.CPUs.Union(p.shielded))
	switch {
	case value != "away":
		var err error
		if cpus, err = p.onlineList(value); err != nil {
			return err
		}
	case len(p.Process.CPUs) == 0:
		return errors.New("away from what? Give shield or cpus too, or name the CPUs that take the interrupts")
	case len(cpus) == 0:
		return lacks("the workload has every CPU")
	}
	p.outcome.Effective = cpus.String()
	p.want("proc/irq/default_smp_affinity", cpus.Mask())
	if path := "sys/devices/virtual/workqueue/cpumask"; p.peek(path) != "" {
		p.target(Target{Path: path, From: p.peek(path), To: cpus.Mask(), Soft: true})
	}
	for _, path := range p.interruptFiles() {
		from := p.peek(path)
		current, err := topology.ParseList(from)
		if err != nil || len(current) == 0 {
			continue // freed meanwhile
		}
		to := current.Intersect(cpus)
		if len(to) == 0 {
			to = cpus
		}
		p.target(Target{Path: path, From: from, To: to.String(), Soft: true})
	}
	return nil
}
