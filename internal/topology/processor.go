package topology

import (
	"bufio"
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Processor is a model of CPU, as /proc/cpuinfo describes it. On Arm, Family
// is the implementer and Model the part, both as in "0x41".
type Processor struct {
	Arm                     bool
	Vendor, Name            string
	Family, Model, Stepping string
	Microcode               string
	Flags                   []string
	BogoMIPS                float64
	CPUs                    Set
}

// Rated is the frequency with which Intel's older model names end, in kHz, or 0.
func (p Processor) Rated() int64 {
	_, rating, _ := strings.Cut(p.Name, "@ ")
	gigahertz, err := strconv.ParseFloat(strings.TrimSuffix(rating, "GHz"), 64)
	if err != nil || !(gigahertz > 0 && gigahertz < 1000) {
		return 0
	}
	return int64(math.Round(gigahertz * 1e6))
}

// Zen is the generation of an AMD CPU from Zen 3 to Zen 5, as in Linux's arch/x86/kernel/cpu/amd.c, or else 0.
func (p Processor) Zen() int {
	model, err := strconv.Atoi(p.Model)
	if err != nil || p.Vendor != "AuthenticAMD" {
		return 0
	}
	for _, line := range []struct {
		family           string
		first, last, zen int
	}{
		{"25", 0x00, 0x0f, 3}, {"25", 0x10, 0x1f, 4}, {"25", 0x20, 0x5f, 3}, {"25", 0x60, 0xaf, 4},
		{"26", 0x00, 0x2f, 5}, {"26", 0x40, 0x4f, 5}, {"26", 0x60, 0x7f, 5}, {"26", 0xd0, 0xd7, 5},
	} {
		if p.Family == line.family && line.first <= model && model <= line.last {
			return line.zen
		}
	}
	return 0
}

// Processors returns the models of the online CPUs, by first CPU. Only Arm
// machines have several: the core types of a hybrid x86 share one model.
func (m *Machine) Processors(fsys fs.FS) ([]Processor, error) {
	file, err := fsys.Open("proc/cpuinfo")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var processors []Processor
	lines := bufio.NewScanner(file)
	for fields := nextBlock(lines); len(fields) > 0; fields = nextBlock(lines) {
		if fields["CPU part"] == "" {
			if len(processors) > 0 {
				continue
			}
			// The kernel may interrupt each CPU to print its block, so one must do.
			return []Processor{plainProcessor(fields, m.Online)}, nil
		}
		cpu, err := strconv.Atoi(fields["processor"])
		if err != nil || !m.Online.Has(cpu) {
			continue
		}
		next := armProcessor(fields)
		at := slices.IndexFunc(processors, func(p Processor) bool { return p.Name == next.Name })
		if at < 0 {
			at = len(processors)
			processors = append(processors, next)
		}
		processors[at].CPUs = processors[at].CPUs.Union(Set{cpu})
	}
	return processors, lines.Err()
}

// nextBlock reads NAME: VALUE lines up to an empty one.
func nextBlock(lines *bufio.Scanner) map[string]string {
	fields := map[string]string{}
	for lines.Scan() {
		name, value, found := strings.Cut(lines.Text(), ":")
		if found {
			fields[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if len(fields) > 0 {
			break
		}
	}
	return fields
}

func plainProcessor(fields map[string]string, cpus Set) Processor {
	bogoMIPS, _ := strconv.ParseFloat(fields["bogomips"], 64) // 0 stands for unknown
	return Processor{
		Vendor: fields["vendor_id"],
		Name:   strings.Join(strings.Fields(cmp.Or(fields["model name"], fields["cpu"])), " "),
		Family: fields["cpu family"], Model: fields["model"], Stepping: fields["stepping"],
		Microcode: fields["microcode"], Flags: strings.Fields(fields["flags"]), BogoMIPS: bogoMIPS, CPUs: cpus,
	}
}

func armProcessor(fields map[string]string) Processor {
	implementer, part := fields["CPU implementer"], fields["CPU part"]
	vendor, name := armNames(implementer, part)
	variant, _ := strconv.ParseUint(fields["CPU variant"], 0, 8)
	return Processor{
		Arm: true, Vendor: vendor, Name: name, Family: implementer, Model: part,
		Stepping: fmt.Sprintf("r%dp%s", variant, fields["CPU revision"]),
		Flags:    strings.Fields(fields["Features"]),
	}
}

// CoreType is the CPUs of one kind of core.
type CoreType struct {
	Name string
	CPUs Set
	// Efficient marks the small cores of a hybrid machine.
	Efficient bool
}

// CoreTypes returns the kinds of core of a hybrid machine, the fastest first,
// and nothing where all cores are alike.
func (m *Machine) CoreTypes(fsys fs.FS, processors []Processor, policies []Policy) []CoreType {
	if len(processors) > 1 {
		return armCoreTypes(fsys, processors)
	}
	small, err := List(fsys, "sys/devices/cpu_atom/cpus")
	if err != nil && len(processors) == 1 && processors[0].Vendor == "GenuineIntel" {
		small = m.smallIntelCores(fsys, policies)
	}
	small = small.Intersect(m.Online)
	large := m.Online.Minus(small)
	if len(small) == 0 || len(large) == 0 {
		return nil
	}
	return []CoreType{{Name: "P-core", CPUs: large}, {Name: "E-core", CPUs: small, Efficient: true}}
}

// smallIntelCores stands in for a kernel without the hybrid PMUs. A lower base
// frequency alone is not enough, since Xeons with priority cores have that too;
// E-cores also share their L2 cache with other cores.
func (m *Machine) smallIntelCores(fsys fs.FS, policies []Policy) Set {
	var highest int64
	for _, policy := range policies {
		highest = max(highest, policy.Base)
	}
	var small Set
	for _, policy := range policies {
		if policy.Base == highest {
			continue
		}
		threads, _ := List(fsys, CPUFile(policy.CPUs[0], "topology/thread_siblings_list"))
		if cache, ok := readCache(fsys, CPUFile(policy.CPUs[0], "cache/index2/")); ok && cache.Level == 2 && len(cache.CPUs) > len(threads) {
			small = small.Union(policy.CPUs)
		}
	}
	return small
}

// armCoreTypes ranks the models by the scheduler's capacity, which also varies
// a little within a model. Only the slowest model counts as efficient.
func armCoreTypes(fsys fs.FS, processors []Processor) []CoreType {
	var types []CoreType
	capacity := map[string]int64{}
	for _, processor := range processors {
		types = append(types, CoreType{Name: processor.Name, CPUs: processor.CPUs})
		capacity[processor.Name], _ = Number(fsys, CPUFile(processor.CPUs[0], "cpu_capacity"))
	}
	slices.SortStableFunc(types, func(a, b CoreType) int { return cmp.Compare(capacity[b.Name], capacity[a.Name]) })
	last := &types[len(types)-1]
	last.Efficient = capacity[last.Name] < capacity[types[0].Name]
	return types
}
