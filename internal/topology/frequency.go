package topology

import (
	"io/fs"
	"strconv"
)

// Policy is a cpufreq policy: CPUs whose frequency is set together.
// Frequencies are in kHz, and 0 where the driver does not tell.
type Policy struct {
	Dir      string // its folder, from the root
	CPUs     Set    // the online ones
	Driver   string
	Governor string
	// Preference is the energy-performance preference, where the driver has one.
	Preference      string
	Base            int64 // as the driver states it
	Lowest, Highest int64 // what the hardware can do
	Min, Max        int64 // the limits in force
}

// Policies returns the policies that have an online CPU, by first CPU. A host
// whose frequency cannot be controlled has none.
func (m *Machine) Policies(fsys fs.FS) []Policy {
	numbered := Numbered(fsys, CPUDir+"/cpufreq", "policy")
	covered := map[int]bool{}
	var policies []Policy
	for _, cpu := range m.Online {
		if covered[cpu] {
			continue
		}
		// Old kernels have only this folder; on new ones it is a link to policyN.
		dir := CPUFile(cpu, "cpufreq")
		// On old kernels related_cpus also lists CPUs that have policies of their own.
		cpus, err := List(fsys, dir+"/affected_cpus")
		if err != nil && numbered.Has(cpu) {
			dir = policyDir(cpu)
			cpus, _ = List(fsys, dir+"/affected_cpus")
		}
		driver := Word(fsys, dir+"/scaling_driver")
		if driver == "" {
			continue
		}
		// A policy is named after its first CPU, which may be offline now.
		related, _ := List(fsys, dir+"/related_cpus")
		if named := related.Intersect(numbered); len(named) == 1 {
			dir = policyDir(named[0])
		}
		policy := readPolicy(fsys, dir)
		policy.Driver, policy.CPUs = driver, cpus.Union(Set{cpu}).Intersect(m.Online)
		for _, member := range policy.CPUs {
			covered[member] = true
		}
		policies = append(policies, policy)
	}
	return policies
}

func policyDir(number int) string { return CPUDir + "/cpufreq/policy" + strconv.Itoa(number) }

func readPolicy(fsys fs.FS, dir string) Policy {
	kHz := func(name string) int64 {
		value, _ := Number(fsys, dir+"/"+name)
		return value
	}
	return Policy{
		Dir:        dir,
		Governor:   Word(fsys, dir+"/scaling_governor"),
		Preference: Word(fsys, dir+"/energy_performance_preference"),
		Base:       kHz("base_frequency"),
		Lowest:     kHz("cpuinfo_min_freq"), Highest: kHz("cpuinfo_max_freq"),
		Min: kHz("scaling_min_freq"), Max: kHz("scaling_max_freq"),
	}
}

// TurboSwitch is a file that turns turbo on or off.
type TurboSwitch struct {
	Path    string
	On, Off string // what it reads in each state
}

// TurboSwitches returns the one switch of the whole machine, or failing that
// one for each policy.
func TurboSwitches(fsys fs.FS, policies []Policy) []TurboSwitch {
	for _, global := range []TurboSwitch{
		{CPUDir + "/intel_pstate/no_turbo", "0", "1"},
		{CPUDir + "/cpufreq/boost", "1", "0"},
	} {
		if Word(fsys, global.Path) != "" {
			return []TurboSwitch{global}
		}
	}
	var switches []TurboSwitch
	for _, policy := range policies {
		for _, name := range []string{"/boost", "/cpb"} {
			if Word(fsys, policy.Dir+name) != "" {
				switches = append(switches, TurboSwitch{policy.Dir + name, "1", "0"})
				break
			}
		}
	}
	return switches
}

// Turbo is "on" if any CPU may exceed its base frequency, "off" if none may,
// and empty where the host has no switch.
func Turbo(fsys fs.FS, policies []Policy) string {
	state := ""
	for _, turbo := range TurboSwitches(fsys, policies) {
		if Word(fsys, turbo.Path) == turbo.On {
			return "on"
		}
		state = "off"
	}
	return state
}

// Frequency prints kHz for people, as in "1.9 GHz" and "400 MHz".
func Frequency(kHz int64) string {
	if kHz < 1e6 {
		return strconv.FormatFloat(float64(kHz)/1e3, 'f', -1, 64) + " MHz"
	}
	return strconv.FormatFloat(float64(kHz)/1e6, 'f', -1, 64) + " GHz"
}
