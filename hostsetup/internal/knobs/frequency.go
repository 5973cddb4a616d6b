package knobs

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/topology"
)

// groups gathers CPUs by what can be said of them, in order of first mention.
type groups struct {
	texts []string
	cpus  map[string]topology.Set
}

func (g *groups) add(text string, cpus topology.Set) {
	if g.cpus == nil {
		g.cpus = map[string]topology.Set{}
	}
	if g.cpus[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.cpus[text] = g.cpus[text].Union(cpus)
}

// join names the CPUs unless one text covers all.
func (g *groups) join(all topology.Set) string {
	var parts []string
	for _, text := range g.texts {
		if len(g.cpus[text]) < len(all) {
			text += " on CPUs " + g.cpus[text].String()
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "; ")
}

func fixFrequency(p *planner, value string) error {
	policies, err := p.tunable()
	if err != nil {
		return err
	}
	asked, _ := parseFrequency(value) // 0 for "fixed"
	if asked > 0 && !slices.ContainsFunc(policies, func(q topology.Policy) bool { return q.Lowest <= asked && asked <= q.Highest }) {
		return lacks("these CPUs run from %s to %s", topology.Frequency(policies[0].Lowest), topology.Frequency(policies[0].Highest))
	}
	var effective, reasons groups
	var lowest int64
	for _, policy := range policies {
		kHz, reason := p.frequencyFor(policy, asked)
		if kHz <= 0 {
			return lacks("%s does not tell which frequencies it has", policy.Driver)
		}
		p.wantRange(policy.Dir+"/scaling_min_freq", policy.Dir+"/scaling_max_freq", kHz)
		effective.add(topology.Frequency(kHz), policy.CPUs)
		if reason != "" {
			reasons.add(reason, policy.CPUs)
		}
		if lowest == 0 || kHz < lowest {
			lowest = kHz
		}
	}
	p.liftPercentages(policies[0], lowest)
	p.outcome.Effective, p.outcome.Reason = effective.join(p.online), reasons.join(p.online)
	if p.wishes["turbo"].value != off {
		p.because("turbo was left alone, and may lift it")
	} else if len(topology.TurboSwitches(p.host, policies)) == 0 && p.mayBoost() {
		p.because("this CPU can boost above it, and has no turbo switch")
	}
	return nil
}

// mayBoost reports AMD's boost, which lies outside the limits.
func (p *planner) mayBoost() bool {
	processors, _ := p.machine.Processors(p.host)
	return len(processors) > 0 && slices.Contains(processors[0].Flags, "cpb")
}

// wantRange closes a pair of limits on one value, in the order that never puts
// the lower above the upper.
func (p *planner) wantRange(lower, upper string, kHz int64) {
	order := []string{lower, upper}
	if ceiling, _ := strconv.ParseInt(p.get(upper), 10, 64); kHz > ceiling {
		slices.Reverse(order)
	}
	for _, path := range order {
		p.want(path, strconv.FormatInt(kHz, 10))
	}
}

// frequencyFor picks what a policy can hold with turbo off, and says why if
// that is not what was asked. Asking for 0 means the base.
func (p *planner) frequencyFor(policy topology.Policy, asked int64) (kHz int64, reason string) {
	steps := p.steps(policy)
	kHz, reason = p.base(policy, steps)
	switch {
	case asked == 0:
	case asked > kHz:
		reason = "the most without turbo"
	case asked < policy.Lowest:
		kHz, reason = policy.Lowest, "the least that the CPU has"
	default:
		kHz, reason = asked, ""
	}
	if limit, ok := topology.Number(p.host, policy.Dir+"/bios_limit"); ok && limit > 0 && limit < kHz {
		kHz, reason = limit, "the firmware's limit"
	}
	if at, exact := slices.BinarySearch(steps, kHz); !exact && len(steps) > 0 {
		kHz, reason = steps[max(at-1, 0)], "the next step down that "+policy.Driver+" has"
	}
	return kHz, reason
}

// steps returns a driver's table in rising order, or nothing if it takes any value.
func (p *planner) steps(policy topology.Policy) []int64 {
	var steps []int64
	for word := range strings.FieldsSeq(p.peek(policy.Dir + "/scaling_available_frequencies")) {
		if kHz, err := strconv.ParseInt(word, 10, 64); err == nil {
			steps = append(steps, kHz)
		}
	}
	slices.Sort(steps)
	// Intel's firmware adds a step 1 MHz above the base, which stands for all of turbo.
	if last := len(steps) - 1; last > 0 && steps[last]-steps[last-1] == 1000 {
		return steps[:last]
	}
	return steps
}

// base finds the highest frequency that is not turbo.
func (p *planner) base(policy topology.Policy, steps []int64) (kHz int64, reason string) {
	if policy.Base > 0 {
		return policy.Base, ""
	}
	if len(steps) > 0 {
		return steps[len(steps)-1], ""
	}
	megahertz, _ := topology.Number(p.host, topology.CPUFile(policy.CPUs[0], "acpi_cppc/nominal_freq"))
	if kHz = megahertz * 1000; kHz == 0 && strings.HasPrefix(policy.Driver, "intel_") {
		if processors, _ := p.machine.Processors(p.host); len(processors) > 0 {
			kHz = processors[0].Rated()
		}
	}
	if kHz > 0 && kHz >= policy.Lowest {
		return min(kHz, policy.Highest), ""
	}
	return policy.Highest, policy.Driver + " states no base, so this is its highest"
}

// liftPercentages clears intel_pstate's own limits, which act on top of a
// policy's. The driver rounds the lower one, so it cannot be insisted on.
func (p *planner) liftPercentages(policy topology.Policy, kHz int64) {
	if upper, ok := topology.Number(p.host, intelDir+"max_perf_pct"); ok && upper < 100 {
		p.want(intelDir+"max_perf_pct", "100")
	}
	if lower, ok := topology.Number(p.host, intelDir+"min_perf_pct"); ok && policy.Highest > 0 {
		if percent := kHz * 100 / policy.Highest; lower > percent+1 {
			p.target(Target{Path: intelDir + "min_perf_pct", From: fmt.Sprint(lower), To: fmt.Sprint(percent), Soft: true})
		}
	}
}

// uncore sets each package. That overwrites the domains within it, where a CPU
// has them, so those are saved, and restored after it.
func uncore(p *planner, value string) error {
	const dir, step = topology.CPUDir + "/intel_uncore_frequency", 100_000
	asked, _ := parseFrequency(value)
	entries, _ := fs.ReadDir(p.host, dir)
	var effective []string
	for _, entry := range entries {
		domain := dir + "/" + entry.Name() + "/"
		if !strings.HasPrefix(entry.Name(), "package_") {
			p.save(domain + "max_freq_khz")
			p.save(domain + "min_freq_khz")
			continue
		}
		if !p.packageStays(entry.Name()) {
			continue
		}
		lowest, _ := strconv.ParseInt(p.get(domain+"initial_min_freq_khz"), 10, 64)
		kHz, _ := strconv.ParseInt(p.get(domain+"initial_max_freq_khz"), 10, 64)
		if asked > kHz || asked > 0 && asked < lowest {
			return lacks("the uncore runs from %s to %s", topology.Frequency(lowest), topology.Frequency(kHz))
		}
		if asked > 0 {
			kHz = asked - asked%step
		}
		p.wantRange(domain+"min_freq_khz", domain+"max_freq_khz", kHz)
		effective = append(effective, topology.Frequency(kHz))
	}
	if len(effective) == 0 {
		return lacks("this host has no uncore control; on a Xeon, try modprobe intel_uncore_frequency")
	}
	p.outcome.Effective = strings.Join(slices.Compact(effective), "; ")
	if asked%step != 0 {
		p.because("the uncore has steps of 100 MHz")
	}
	return nil
}

// packageStays reports whether package_NN_die_NN keeps a CPU, through which
// alone it can be reached.
func (p *planner) packageStays(name string) bool {
	var id int
	_, _ = fmt.Sscanf(name, "package_%d", &id)
	return !slices.ContainsFunc(p.machine.Packages, func(socket topology.Package) bool {
		return socket.ID == id && len(socket.CPUs.Intersect(p.online)) == 0
	})
}
