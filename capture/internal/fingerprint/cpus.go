package fingerprint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

func (s *sheet) cpus(m *topology.Machine) {
	s.set(rundir.FactCPUCount, len(m.Online))
	s.set("online_cpus", m.Online)
	s.set("offline_cpus", m.Present.Minus(m.Online))
	s.set("cores", len(m.Cores))
	s.set("threads_per_core", distinct(each(m.Cores, func(core topology.Set) int { return len(core) })))
	if len(m.Packages) > 0 {
		s.set("sockets", len(m.Packages))
		s.set("socket_ids", strings.Join(each(m.Packages, func(p topology.Package) string { return strconv.Itoa(p.ID) }), ","))
	}
	s.smt(m)
	s.nodes(m.Nodes(s))
	s.caches(m.Caches(s))

	processors, err := m.Processors(s)
	s.fail(rundir.FactCPUModel, err)
	policies := m.Policies(s)
	types := m.CoreTypes(s, processors, policies)
	s.processors(processors)
	s.set("core_types", strings.Join(each(types, func(t topology.CoreType) string { return t.Name + ": " + t.CPUs.String() }), "; "))
	s.frequency(policies)
}

func (s *sheet) processors(all []topology.Processor) {
	if len(all) == 0 {
		return
	}
	joined := func(separator string, field func(topology.Processor) string) string {
		return strings.Join(slices.Compact(each(all, field)), separator)
	}
	s.set(rundir.FactCPUModel, joined(" + ", func(p topology.Processor) string { return p.Name }))
	s.set("cpu_vendor", joined(",", func(p topology.Processor) string { return p.Vendor }))
	s.set("cpu_family", joined(",", func(p topology.Processor) string { return p.Family }))
	s.set("cpu_model_id", joined(",", func(p topology.Processor) string { return p.Model }))
	s.set("cpu_stepping", joined(",", func(p topology.Processor) string { return p.Stepping }))
	s.set("cpu_microcode", all[0].Microcode)
	s.set("cpu_flags", strings.Join(all[0].Flags, " "))
	// A copied tree has no uname. For the host itself, system has the last word.
	switch {
	case all[0].Arm:
		s.set(rundir.FactArchitecture, "aarch64")
	case slices.Contains(all[0].Flags, "lm"):
		s.set(rundir.FactArchitecture, "x86_64")
	}
}

// smt goes by the cores, since the control reads "on" even when every sibling
// was taken offline by hand.
func (s *sheet) smt(m *topology.Machine) {
	s.copy("smt_control", topology.CPUDir+"/smt/control")
	switch {
	case len(m.Cores) < len(m.Online) && !strings.HasSuffix(s.facts["smt_control"], "off"):
		s.set(rundir.FactSMT, "on")
	case strings.HasPrefix(s.facts["smt_control"], "not"):
		s.set(rundir.FactSMT, "unsupported")
	default:
		s.set(rundir.FactSMT, "off")
	}
}

func (s *sheet) nodes(nodes []topology.Node) {
	if len(nodes) == 0 {
		return
	}
	s.set("numa_nodes", len(nodes))
	s.set("numa_node_ids", strings.Join(each(nodes, func(n topology.Node) string { return strconv.Itoa(n.ID) }), ","))
	for _, node := range nodes {
		s.set(fmt.Sprintf("node_%d_cpus", node.ID), node.CPUs)
		if node.Memory > 0 {
			s.set(fmt.Sprintf("node_%d_memory_bytes", node.ID), node.Memory)
		}
	}
}

// caches gives the total of each level, as lscpu does.
func (s *sheet) caches(caches []topology.Cache) {
	sizes, instances := map[string]int64{}, map[string]int{}
	for _, cache := range caches {
		name := "cache_" + strings.ToLower(cache.Name)
		sizes[name] += cache.Size
		instances[name]++
	}
	for name, size := range sizes {
		s.set(name+"_instances", instances[name])
		if size > 0 {
			s.set(name+"_bytes", size)
		}
	}
}

func (s *sheet) frequency(policies []topology.Policy) {
	type policy = topology.Policy
	s.set("frequency_drivers", distinct(each(policies, func(p policy) string { return p.Driver })))
	s.set("governors", distinct(each(policies, func(p policy) string { return p.Governor })))
	s.set("energy_preferences", distinct(each(policies, func(p policy) string { return p.Preference })))
	s.set("base_khz", distinct(each(policies, func(p policy) int64 { return p.Base })))
	s.set("min_khz", distinct(each(policies, func(p policy) int64 { return p.Lowest })))
	s.set("max_khz", distinct(each(policies, func(p policy) int64 { return p.Highest })))
	turbo := topology.Turbo(s, policies)
	s.set("turbo", turbo)

	var order []string
	cpus := map[string]topology.Set{}
	for _, p := range policies {
		text := describePolicy(p)
		if cpus[text] == nil {
			order = append(order, text)
		}
		cpus[text] = cpus[text].Union(p.CPUs)
	}
	if len(order) > 1 {
		order = each(order, func(text string) string { return text + " on " + cpus[text].String() })
	}
	if turbo != "" {
		order = append(order, "turbo "+turbo)
	}
	s.set(rundir.FactFrequencyPolicy, strings.Join(order, "; "))
}

func describePolicy(p topology.Policy) string {
	text := strings.TrimSpace(p.Driver + " " + p.Governor)
	if p.Preference != "" {
		text += " (" + p.Preference + ")"
	}
	switch {
	case p.Max == 0:
		return text
	case p.Min == p.Max:
		return text + " at " + topology.Frequency(p.Max)
	}
	return text + " " + topology.Frequency(p.Min) + " to " + topology.Frequency(p.Max)
}
