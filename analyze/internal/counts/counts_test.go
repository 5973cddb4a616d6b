package counts

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

func ran(event string, group int, count uint64, running time.Duration) rundir.Counter {
	return rundir.Counter{Event: event, Group: group, Count: count, Enabled: 100, Running: running}
}

func on(core string, c rundir.Counter) rundir.Counter {
	c.Core = core
	return c
}

func values(section report.Section) map[string]float64 {
	found := map[string]float64{}
	for _, metric := range section.Metrics {
		found[metric.Name] = metric.Value
	}
	return found
}

func TestCountsBecomeMetricsWithTheirCaveats(t *testing.T) {
	type figures = map[string]float64
	for _, c := range []struct {
		name              string
		counters          []rundir.Counter
		want              figures
		withheld, finding string
	}{
		{
			name: "events that ran all the time",
			counters: []rundir.Counter{
				ran("task-clock", 1, 2000, 100), ran("cpu-cycles", 2, 6000, 100), ran("instructions", 3, 9000, 100),
				ran("major-faults", 4, 0, 100),
			},
			want: figures{
				"task-clock": 2000, "cpu-cycles": 6000, "instructions": 9000, "major-faults": 0, "cpus_used": 2,
				"ipc": 1.5, "clock_rate": 3,
			},
		},
		{
			name: "a rate pairs within its group",
			counters: []rundir.Counter{
				ran("cycles", 1, 750, 75), ran("cycles", 2, 100, 25), ran("instructions", 2, 200, 25),
			},
			want: figures{"cycles": 1000, "instructions": 800, "ipc": 2}, finding: "multiplexed",
		},
		{
			name:     "estimates from different groups make no rate",
			counters: []rundir.Counter{ran("branches", 1, 500, 50), ran("branch-misses", 2, 5, 50)},
			want:     figures{"branches": 1000, "branch-misses": 10}, withheld: "branch_miss_rate",
			finding: "multiplexed",
		},
		{
			name: "modes are not mixed",
			counters: []rundir.Counter{
				ran("branches:u", 1, 500, 100), ran("branch-misses:u", 1, 5, 100), ran("branch-misses:k", 1, 9, 100),
			},
			want: figures{"branches:u": 500, "branch-misses:u": 5, "branch-misses:k": 9, "branch_miss_rate:u": 1},
		},
		{
			name:     "nothing is divided by zero",
			counters: []rundir.Counter{ran("LLC-loads", 1, 0, 100), ran("LLC-load-misses", 1, 0, 100)},
			want:     figures{"LLC-loads": 0, "LLC-load-misses": 0}, withheld: "llc_miss_rate",
		},
		{
			name: "kinds of core add up unscaled",
			counters: []rundir.Counter{
				on("cpu_atom", ran("cycles", 1, 10, 1)), on("cpu_core", ran("cycles", 1, 2970, 99)),
			},
			want: figures{"cycles": 2980},
		},
		{
			name: "and scale only for the time that neither ran",
			counters: []rundir.Counter{
				on("cpu_atom", ran("cycles", 1, 0, 0)), on("cpu_core", ran("cycles", 1, 300, 50)),
			},
			want: figures{"cycles": 600}, finding: "multiplexed",
		},
		{
			name:     "one kind of core is never scaled",
			counters: []rundir.Counter{on("cpu_atom", ran("cpu_atom/cycles/", 1, 10, 1))},
			want:     figures{"cpu_atom/cycles/": 10}, finding: "one_kind_of_core",
		},
		{
			name: "a shared event has its unit, and idle time is no CPU used",
			counters: []rundir.Counter{
				{
					Event: "power/energy-pkg/", Count: 3 << 32, Scale: 0x1p-32, Unit: "Joules", System: true,
					Enabled: 9, Running: 9,
				},
				{Event: "task-clock", Count: 4000, System: true, Enabled: 9, Running: 9},
			},
			want: figures{"power/energy-pkg/": 3, "task-clock": 4000}, finding: "whole_system",
		},
		{name: "an event that never ran is no 0", counters: []rundir.Counter{ran("cycles", 1, 0, 0)}, want: figures{}},
	} {
		section := Describe(&rundir.Execution{
			Times: &rundir.Times{Wall: 1000}, Captured: rundir.Captured{Counters: c.counters},
		})
		var withheld, finding string
		for _, missing := range section.Unavailable {
			withheld += missing.Name
		}
		for _, found := range section.Findings {
			finding += found.Code
		}
		if got := values(section.Section); !maps.Equal(got, c.want) || withheld != c.withheld || finding != c.finding {
			t.Errorf("%s: got %v, withheld %q, finding %q", c.name, got, withheld, finding)
		}
	}
}

func TestAnOrdinaryUserIsToldWhatIsMissing(t *testing.T) {
	section := Describe(&rundir.Execution{
		Resources: &rundir.Resources{VoluntarySwitches: 170, InvoluntarySwitches: 4},
		Captured: rundir.Captured{
			Counters: []rundir.Counter{{Event: "page-faults", Count: 50, Enabled: 9, Running: 9, UserOnly: true}},
			Unavailable: []rundir.Unavailable{
				{Name: "context-switches", State: "denied"}, {Name: "cpu-migrations", State: "denied"},
				{Name: "cycles", State: "unsupported"},
			},
		},
	})
	if got := values(section.Section); !maps.Equal(got, map[string]float64{"page-faults": 50, "context-switches": 174}) {
		t.Errorf("got %v", got)
	}
	want := []report.Unavailable{
		{Name: "cpu-migrations", State: report.Denied}, {Name: "cycles", State: report.Unsupported},
	}
	if !slices.Equal(section.Unavailable, want) || section.Findings[0].Code != "user_mode_only" ||
		section.Labels["mode"] != "user" {
		t.Errorf("got %+v", section)
	}
}
