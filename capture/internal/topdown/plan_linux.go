package topdown

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

// planner decides what to open, from the files of a host alone.
type planner struct {
	options
	root              fs.FS
	host              *perfevent.Host
	isRoot, allSystem bool
	before            metrics.Record // of the previous execution of the series
}

// corePlan is what to open on one kind of core, and the record that awaits the counts.
type corePlan struct {
	metrics.Core
	perfevent.Plan
}

func unsupported(reason, remedy string) []rundir.Unavailable {
	return []rundir.Unavailable{{Name: "topdown", State: perfevent.Unsupported, Reason: reason, Remedy: remedy}}
}

// plan returns an error only for a fault in the options or the files that they name.
func (p planner) plan() ([]corePlan, []rundir.Unavailable, error) {
	if len(p.host.Cores()) == 0 {
		return nil, unsupported("this host has no hardware counters",
			"use bare metal, or a virtual machine with the PMU passed through"), p.checkFiles()
	}
	var processors []topology.Processor
	machine, err := topology.Read(p.root)
	if err == nil {
		processors, err = machine.Processors(p.root)
	}
	if err != nil || len(processors) == 0 {
		return nil, unsupported("the model of the CPU cannot be read", "mount /proc and /sys"), nil //nolint:nilerr // it is no fault of the recipe
	}
	var plans []corePlan
	unknown := map[int]error{}
	for i, pmu := range p.host.Cores() {
		plan, strange, err := p.planCore(pmu, p.cpuOf(pmu, machine, processors), machine)
		if err != nil {
			return nil, nil, err
		}
		plans = append(plans, plan)
		if strange != nil {
			unknown[i] = strange
		}
	}
	if len(unknown) == len(plans) { // a name may well belong to one kind of core alone
		return nil, nil, unknown[0]
	}
	return plans, nil, nil
}

// checkFiles finds a bad file also where it will not be used.
func (p planner) checkFiles() error {
	for _, path := range p.files {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() {
			_, err = metrics.Load([]string{path}, metrics.CPU{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p planner) cpuOf(pmu perfevent.PMU, machine *topology.Machine, processors []topology.Processor) metrics.CPU {
	covered := func(cpus topology.Set) bool { return len(pmu.CPUs) == 0 || slices.ContainsFunc(pmu.CPUs, cpus.Has) }
	paranoid, known := p.host.Setting("perf_event_paranoid")
	// A virtual machine may hide the SMT of its host.
	hasNoSMT := topology.Word(p.root, topology.CPUDir+"/smt/control") == "notsupported" &&
		!slices.Contains(processors[0].Flags, "hypervisor")
	return metrics.CPU{
		Processor: processors[max(0, slices.IndexFunc(processors, func(p topology.Processor) bool { return covered(p.CPUs) }))],
		PMU:       pmu.Name,
		SMT: slices.ContainsFunc(machine.Cores, func(threads topology.Set) bool {
			return len(threads) > 1 && covered(threads)
		}),
		Privileged: p.isRoot || known && paranoid <= 0, WholeSystem: p.allSystem, BootedWithSMT: !hasNoSMT,
	}
}

func (p planner) planCore(pmu perfevent.PMU, cpu metrics.CPU, machine *topology.Machine) (plan corePlan, unknown, err error) {
	if len(p.host.Cores()) > 1 {
		plan.PMU = pmu.Name
	}
	model, lacking := metrics.For(cpu)
	if files := p.filesFor(pmu); len(files) > 0 {
		if model, err = metrics.Load(files, cpu); err != nil {
			return plan, nil, err
		}
	} else if lacking != nil {
		plan.Unavailable = unsupported(lacking.Error(),
			"if its vendor has metric and event files, name them in the capture's option files")
		return plan, nil, nil
	}
	maps.Copy(model.Constants, p.constants(cpu, pmu, machine))
	before := p.previous(plan.PMU)
	chosen := p.choose(model, before)
	watchdog, _ := p.host.Setting("nmi_watchdog")
	groups := model.Plan(chosen.wanted, watchdog > 0)
	plan.Model, plan.Planned, plan.Deeper = model.Reduced(chosen.wanted), len(groups), chosen.deeper
	plan.Unavailable = obstacle(pmu, cpu, groups, len(chosen.wanted))
	if plan.Unavailable != nil {
		return plan, errors.Join(chosen.unknown...), nil
	}
	if p.spread {
		if before != nil {
			plan.Part = (max(0, before.Part) + 1) % len(groups)
		}
		groups = groups[plan.Part : plan.Part+1]
	}
	plan.Plan = p.resolve(pmu, model, groups)
	return plan, errors.Join(chosen.unknown...), nil
}

// filesFor keeps single files from the small cores of Intel's hybrids: such a file does not say
// which kind it is for, and the metric files are all for the big ones. A folder does say.
func (p planner) filesFor(pmu perfevent.PMU) []string {
	return slices.DeleteFunc(slices.Clone(p.files), func(path string) bool {
		info, err := os.Stat(path)
		return (pmu.Name == "cpu_atom" || pmu.Name == "cpu_lowpower") && err == nil && !info.IsDir()
	})
}

func (p planner) previous(pmu string) *metrics.Core {
	if at := slices.IndexFunc(p.before.Cores, func(c metrics.Core) bool { return c.PMU == pmu }); at >= 0 {
		return &p.before.Cores[at]
	}
	return nil
}

func obstacle(pmu perfevent.PMU, cpu metrics.CPU, groups [][]string, wanted int) []rundir.Unavailable {
	switch {
	case wanted == 0:
		return unsupported(fmt.Sprintf("perfrig has none of the metrics that were asked for on %s", cpu), "")
	case len(groups) == 0:
		return unsupported("the events of the metrics are not known",
			"add the vendor's event file to the capture's option files")
	case slices.Contains(slices.Concat(groups...), "slots") && !slices.Contains(pmu.Events(), "slots"):
		return unsupported("the kernel does not offer this CPU's slots counter, which virtual machines often hide",
			"use bare metal and Linux 5.10 or later")
	}
	return nil
}

// resolve takes an event that this kernel cannot encode as one that the host lacks.
func (p planner) resolve(pmu perfevent.PMU, model *metrics.Model, groups [][]string) perfevent.Plan {
	var plan perfevent.Plan
	for i, keys := range groups {
		group := perfevent.Group{Number: i + 1}
		for _, key := range keys {
			event, _ := model.Event(key)
			found, err := p.host.Resolve(fmt.Sprintf("%s/%s,name=%s/%s", pmu.Name, event.Terms(), key, event.Mode))
			if err != nil {
				plan.Refused = append(plan.Refused, &perfevent.Refusal{
					Event: key, State: perfevent.Unsupported, Reason: err.Error(),
				})
			}
			group.Events = append(group.Events, found...)
		}
		if len(group.Events) > 0 {
			plan.Groups = append(plan.Groups, group)
		}
	}
	return plan
}

func (p planner) constants(cpu metrics.CPU, pmu perfevent.PMU, machine *topology.Machine) map[string]float64 {
	constants := map[string]float64{
		metrics.SMTOn: 0, metrics.ThreadsPerCore: 1, metrics.CoreWide: 1,
		metrics.Packages: float64(cmp.Or(len(machine.Packages), 1)), metrics.CPUsOnline: float64(len(machine.Online)),
	}
	if cpu.SMT {
		constants[metrics.SMTOn], constants[metrics.ThreadsPerCore] = 1, 2
		if !cpu.WholeSystem {
			constants[metrics.CoreWide] = 0
		}
	}
	if width, err := strconv.ParseUint(pmu.Capability("slots"), 0, 8); err == nil && width > 0 {
		constants["slots"] = float64(width) // Arm's #slots
	}
	// On x86 the BogoMIPS are twice the rate in MHz that the kernel found for the time stamp
	// counter, from CPUID or by measuring (arch/x86/kernel/tsc.c), unless lpj= has preset them.
	preset := strings.Contains(" "+topology.Word(p.root, "proc/cmdline"), " lpj=")
	if cpu.BogoMIPS > 0 && !preset {
		constants[metrics.TSCFrequency] = cpu.BogoMIPS / 2 * 1e6
	}
	return constants
}
