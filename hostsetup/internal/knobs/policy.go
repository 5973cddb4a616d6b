package knobs

import (
	"errors"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/topology"
)

const intelDir = topology.CPUDir + "/intel_pstate/"

// tunable returns the policies that keep an online CPU. The others refuse even
// to be read.
func (p *planner) tunable() ([]topology.Policy, error) {
	var policies []topology.Policy
	for _, policy := range p.policies {
		if policy.CPUs = policy.CPUs.Intersect(p.online); len(policy.CPUs) > 0 {
			policies = append(policies, policy)
		}
	}
	if len(policies) == 0 {
		return nil, lacks("this host has no cpufreq driver, so its firmware or hypervisor alone sets the frequency")
	}
	return policies, nil
}

func turbo(p *planner, value string) error {
	policies, _ := p.tunable() // a switch for the whole machine needs none
	switches := topology.TurboSwitches(p.host, policies)
	if len(switches) == 0 {
		return lacks("this host has no turbo switch")
	}
	changed := false
	for _, s := range switches {
		changed = p.want(s.Path, map[string]string{on: s.On, off: s.Off}[value]) || changed
	}
	switch {
	case !changed:
	case strings.HasPrefix(switches[0].Path, intelDir):
		p.save(intelDir + "min_perf_pct")
		p.save(intelDir + "max_perf_pct")
		// Without turbo the limits read lower. A later layer would take that
		// for their own value, and write it back for good.
		for _, policy := range p.policies {
			p.saveAs(policy.Dir+"/scaling_min_freq", true)
			p.saveAs(policy.Dir+"/scaling_max_freq", true)
		}
	default: // switching boost overwrites the limit and each policy's own switch
		for _, policy := range p.policies {
			p.save(policy.Dir + "/boost")
			p.save(policy.Dir + "/scaling_max_freq")
		}
	}
	return nil
}

func governor(p *planner, value string) error {
	policies, err := p.tunable()
	if err != nil {
		return err
	}
	for _, policy := range policies {
		available := strings.Fields(p.peek(policy.Dir + "/scaling_available_governors"))
		if len(available) > 0 && !slices.Contains(available, value) {
			return lacks("%s offers only %s", policy.Driver, strings.Join(available, ", "))
		}
		if p.want(policy.Dir+"/scaling_governor", value) {
			p.save(policy.Dir + "/energy_performance_preference")
			p.save(policy.Dir + "/scaling_setspeed") // a number only under the userspace governor
		}
	}
	return nil
}

func preferences() []string {
	return []string{"performance", "balance_performance", "balance_power", "power"}
}

func energyPreference(p *planner, value string) error {
	// The bias for each preference, from Linux's admin-guide/pm/intel_epb.
	bias := []string{"0", "4", "8", "15"}[slices.Index(preferences(), value)]
	before := len(p.Targets)
	policies, _ := p.tunable() // the bias works without cpufreq
	for _, policy := range policies {
		if policy.Preference == "" {
			continue
		}
		if value != "performance" && p.planned(policy.Dir+"/scaling_governor") == "performance" {
			return errors.New("the performance governor allows no other preference; add governor=powersave")
		}
		p.want(policy.Dir+"/energy_performance_preference", value)
	}
	for _, cpu := range p.online {
		if path := topology.CPUFile(cpu, "power/energy_perf_bias"); p.peek(path) != "" {
			p.want(path, bias)
		}
	}
	if len(p.Targets) == before {
		return lacks("this host has no energy preference")
	}
	return nil
}

// planned is what a setting will be once the knobs planned so far hold.
func (p *planner) planned(path string) string {
	if at := slices.IndexFunc(p.Targets, func(t Target) bool { return t.Path == path }); at >= 0 {
		return p.Targets[at].To
	}
	return p.peek(path)
}
