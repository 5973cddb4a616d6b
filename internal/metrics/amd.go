package metrics

import "fmt"

// zen follows amdzen4/pipeline.json and amdzen5/pipeline.json in Linux 6.12.
func zen(id, name string, width int, restarts string, restartEvent Event) core {
	const empty = "de_no_dispatch_per_slot."
	return core{
		id: id, name: name, counters: 6,
		events: map[string]Event{
			cyclesKey:                        {Code: 0x76},
			"instructions":                   {Code: 0xc0},
			empty + "no_ops_from_frontend":   {Code: 0x1a0, Umask: 0x01},
			empty + "backend_stalls":         {Code: 0x1a0, Umask: 0x1e},
			empty + "smt_contention":         {Code: 0x1a0, Umask: 0x60},
			"de_src_op_disp.all":             {Code: 0xaa, Umask: 0x07},
			"ex_ret_ops":                     {Code: 0xc1},
			"ex_ret_ucode_ops":               {Code: 0x1c2},
			"ex_ret_brn_misp":                {Code: 0xc3},
			"ex_no_retire.load_not_complete": {Code: 0xd6, Umask: 0xa2},
			"ex_no_retire.not_complete":      {Code: 0xd6, Umask: 0x02},
			restarts:                         restartEvent,
		},
		formulas: merged(remainders(), map[string]string{
			SlotsMetric:          "dispatch_slots",
			"dispatch_slots":     fmt.Sprintf("%d * cycles", width),
			"frontend_bound":     empty + "no_ops_from_frontend / dispatch_slots",
			"bad_speculation":    "(de_src_op_disp.all - ex_ret_ops) / dispatch_slots",
			"backend_bound":      empty + "backend_stalls / dispatch_slots",
			"retiring":           "ex_ret_ops / dispatch_slots",
			"smt_contention":     empty + "smt_contention / dispatch_slots",
			"fetch_latency":      fmt.Sprintf("%sno_ops_from_frontend:c%d / cycles", empty, width),
			"branch_mispredicts": "bad_speculation * d_ratio(ex_ret_brn_misp, ex_ret_brn_misp + " + restarts + ")",
			"memory_bound":       "backend_bound * d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)",
			"heavy_operations":   "retiring * d_ratio(ex_ret_ucode_ops, ex_ret_ops)",
		}),
		stages: []stage{{"issued", "de_src_op_disp.all", width}, {"retired", "ex_ret_ops", 8}},
	}
}

func zens() []core {
	return []core{
		zen("zen4", "Zen 4", 6, "resyncs_or_nc_redirects", Event{Code: 0x96}),
		zen("zen5", "Zen 5", 8, "bp_redirects.resync", Event{Code: 0x9f, Umask: 0x01}),
	}
}
