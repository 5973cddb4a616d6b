package metrics

import "fmt"

// The formulas of this file are those of tools/perf/pmu-events/arch/arm64 in Linux 6.12.

// armEvents are common events of the architecture.
func armEvents() map[string]Event {
	return map[string]Event{
		cyclesKey: {Code: 0x11, Fixed: true}, "instructions": {Code: 0x08}, "br_mis_pred": {Code: 0x10}, "inst_spec": {Code: 0x1b},
		"op_retired": {Code: 0x3a}, "op_spec": {Code: 0x3b},
		"stall_slot_backend": {Code: 0x3d}, "stall_slot_frontend": {Code: 0x3e}, "stall_slot": {Code: 0x3f},
	}
}

// neoverse moves four cycles for each misprediction to bad_speculation, so many
// from the front end and the rest from the back end. excess is what an erratum
// adds to the stalls.
func neoverse(id, name string, width, fromFrontend int, excess string) core {
	return core{
		id: id, name: name, counters: 6, events: armEvents(),
		formulas: map[string]string{
			SlotsMetric:       "issue_slots",
			"issue_slots":     fmt.Sprintf("%d * cycles", width),
			"used":            fmt.Sprintf("1 - (stall_slot%s) / issue_slots", excess),
			"mispredicts":     "br_mis_pred / cycles if has_event(br_mis_pred) else 0",
			"frontend_bound":  fmt.Sprintf("(stall_slot_frontend%s) / issue_slots - %d * mispredicts", excess, fromFrontend),
			"bad_speculation": "(1 - op_retired / op_spec) * used + 4 * mispredicts",
			"backend_bound":   fmt.Sprintf("stall_slot_backend / issue_slots - %d * mispredicts", 4-fromFrontend),
			"retiring":        "op_retired / op_spec * used",
		},
	}
}

func kunpeng() core {
	return core{
		id: "kunpeng920", name: "Kunpeng 920", counters: 6,
		events: merged(armEvents(), map[string]Event{
			"fetch_bubble": {Code: 0x2014}, "exe_stall_cycle": {Code: 0x7001}, "mem_stall_anyload": {Code: 0x7004},
		}),
		formulas: merged(remainders(), map[string]string{
			SlotsMetric:          "4 * cycles",
			"frontend_bound":     "fetch_bubble / (4 * cycles)",
			"bad_speculation":    "(inst_spec - instructions) / (4 * cycles)",
			"backend_bound":      "1 - frontend_bound - bad_speculation - retiring",
			"retiring":           "instructions / (4 * cycles)",
			"fetch_latency":      "event_0x201d / cycles",
			"branch_mispredicts": "bad_speculation * d_ratio(br_mis_pred, br_mis_pred + event_0x2013)",
			"memory_bound":       "(mem_stall_anyload + event_0x7005) / cycles",
			"core_bound":         "exe_stall_cycle / cycles - memory_bound",
			"light_operations":   "",
		}),
		ofCycles: []string{"memory_bound", "core_bound"},
	}
}

func armCores() []core {
	return []core{
		neoverse("neoverse-v1", "Neoverse V1", 8, 4, ""),
		neoverse("neoverse-v2", "Neoverse V2", 8, 1, ""),
		neoverse("neoverse-n2", "Neoverse N2", 5, 1, ""),
		neoverse("neoverse-n2-r0p2", "Neoverse N2 before r0p3", 5, 1, " - cycles"),
		kunpeng(),
	}
}
