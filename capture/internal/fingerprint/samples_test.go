package fingerprint

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
	"github.com/perfrig/perfrig/internal/units"
)

// asFact writes a JSON value as a fact would hold it.
func asFact(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case bool:
		return map[bool]string{true: "on", false: "off"}[value]
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		return strings.Join(each(value, asFact), ",")
	}
	return fmt.Sprint(value)
}

func TestRealMachinesAgreeWithLscpu(t *testing.T) {
	text, err := os.ReadFile(testenv.Samples(t, "host", "expected.json"))
	var machines map[string]struct{ Lscpu, Sysfs map[string]any }
	if err != nil || json.Unmarshal(text, &machines) != nil || len(machines) == 0 {
		t.Fatal("cannot read the expected values:", err)
	}
	for name, machine := range machines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			facts, unreadable := Read(hosttest.Sample(t, name), ".")
			lscpu, sysfs := machine.Lscpu, machine.Sysfs
			for fact, want := range map[string]any{
				"cpu_count": sysfs["online_cpus"], "sockets": sysfs["sockets"], "socket_ids": sysfs["package_ids"], "cores": sysfs["cores"],
				"threads_per_core": sysfs["threads_per_core"], "numa_node_ids": sysfs["numa_node_dirs"], "smt_control": sysfs["smt_control"],
				"frequency_drivers": sysfs["drivers"], "governors": sysfs["governors"], "energy_preferences": sysfs["epp"],
				"base_khz": sysfs["base_khz"], "max_khz": sysfs["max_khz"], "intel_pstate_status": sysfs["intel_pstate_status"],
				"turbo": sysfs["turbo_enabled"], "idle_driver": sysfs["cpuidle_driver"], "numa_nodes": lscpu["NUMA node(s)"],
				"online_cpus": lscpu["On-line CPU(s) list"], "offline_cpus": lscpu["Off-line CPU(s) list"], "cpu_vendor": lscpu["Vendor ID"],
				"kernel": nil, "host_id": nil, "cpu_affinity": nil, "container": nil, // nothing may come from the host of the test
			} {
				if facts[fact] != asFact(want) {
					t.Errorf("%s is %q, want %q", fact, facts[fact], asFact(want))
				}
			}
			models := slices.Sorted(strings.SplitSeq(asFact(lscpu["Model name"]), ","))
			if facts["cpu_model"] != strings.Join(models, " + ") || len(unreadable) > 0 {
				t.Errorf("the model is %q, want %v; unreadable: %v", facts["cpu_model"], models, unreadable)
			}
			for _, level := range []string{"L1d", "L2", "L3"} {
				size, instances, _ := strings.Cut(asFact(lscpu[level+" cache"]), " (")
				want, _ := units.ParseBytes(size) // lscpu rounds to one decimal
				fact := "cache_" + strings.ToLower(level)
				got, _ := strconv.ParseFloat(facts[fact+"_bytes"], 64)
				if math.Abs(got/want-1) > 0.04 || !strings.HasPrefix(instances, facts[fact+"_instances"]+" ") {
					t.Errorf("%s is %v in %s, want %v", level, got, facts[fact+"_instances"], lscpu[level+" cache"])
				}
			}
		})
	}
}
