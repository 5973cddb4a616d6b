package advice

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
)

type (
	given  = []facts.Facts
	values = map[string]float64
)

var known = facts.Known

// timed is a run of 10 s.
func timed(user, system float64, counts facts.Usage) facts.Facts {
	counts.Wall, counts.User, counts.System = known(10e9), known(user*1e9), known(system*1e9)
	return facts.Facts{Usage: &counts}
}

func plain(user, system float64) facts.Facts { return timed(user, system, facts.Usage{}) }

func imported(usage facts.Usage) facts.Facts {
	usage.Imported = true
	return facts.Facts{Usage: &usage, Asked: true}
}

func sampled(samples int64, function string, share float64) facts.Facts {
	functions := []facts.Function{{Name: function, Share: share}}
	return facts.Facts{Profile: &facts.Profile{Samples: samples, OfTime: true, Functions: functions}}
}

func pipeline(metrics values, flagged ...string) facts.Facts {
	tree := &facts.Pipeline{Metrics: map[string]facts.PipelineMetric{}}
	for name, value := range metrics {
		tree.Metrics[name] = facts.PipelineMetric{Value: value, Flagged: slices.Contains(flagged, name)}
	}
	return facts.Facts{Pipeline: tree}
}

// recorded has a miss in every 25 records.
func recorded(records uint64, branches facts.Branches) facts.Facts {
	branches.Records, branches.Misses, branches.Footprint = records, known(float64(records/25)), known(700<<10)
	return facts.Facts{Branches: &branches}
}

func missed(records uint64, branch facts.Branch) facts.Facts {
	branch.Name, branch.Significance, branch.Misses, branch.Taken = "f+0x10", 60, 2000, 5000
	return recorded(records, facts.Branches{Mispredicted: []facts.Branch{branch}})
}

func advise(all ...facts.Facts) []report.Finding {
	if advice := Diagnose(all).Advice; advice != nil {
		return advice.Findings
	}
	return nil
}

func codes(findings []report.Finding) string {
	var all []string
	for _, finding := range findings {
		all = append(all, finding.Code)
	}
	return strings.Join(all, " ")
}

func expectCodes(t *testing.T, name, want string, all ...facts.Facts) {
	t.Helper()
	if got := codes(advise(all...)); got != want {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestRulesOnUsage(t *testing.T) {
	work := sampled(1000, "work", 90)
	brief := sampled(1000, "work", 90)
	brief.Profile.Partial = true
	faulting := timed(7, 3, facts.Usage{MinorFaults: known(2e6)})
	sleeper := imported(facts.Usage{CPUs: known(0.4)})
	misses := facts.Usage{
		Cycles: known(1e9), BranchMisses: known(2e7), BranchMissRate: known(9),
		CacheMisses: known(1.5e6), CacheMissRate: known(50),
	}
	expectCodes(t, "nothing", "")
	expectCodes(t, "a healthy profile", "", plain(10, 0), work)
	expectCodes(t, "a plain run that sleeps", "", plain(1, 0))
	expectCodes(t, "a plain run in the kernel", "", plain(1, 9))
	expectCodes(t, "a plain run that pages", "major_faults",
		timed(1, 1, facts.Usage{MajorFaults: known(9000), Waits: known(9100)}))
	expectCodes(t, "a few faults", "", faulting)
	expectCodes(t, "faults in a profile", "minor_faults", faulting, work)
	expectCodes(t, "planted on purpose", "", faulting, work, facts.Facts{Planted: true})
	expectCodes(t, "perf stat of a sleeper", "not_cpu_bound", sleeper)
	expectCodes(t, "two imports", "", sleeper, sleeper)
	expectCodes(t, "an import in a busy run", "", plain(10, 0), sleeper)
	expectCodes(t, "perf stat of system calls", "kernel_time",
		imported(facts.Usage{Wall: known(1e9), User: known(2e8), System: known(8e8)}))
	expectCodes(t, "perf stat of a short run", "", imported(facts.Usage{Wall: known(1e6), CPUs: known(0.4)}))
	expectCodes(t, "no CPU time is not idling", "", imported(facts.Usage{Wall: known(1e9)}))
	expectCodes(t, "the verdict has said it", "", plain(1, 0), work, facts.Facts{WantsVerdict: true})
	expectCodes(t, "processes under a tick", "", plain(6, 4), brief)
	expectCodes(t, "switches", "kernel_time frequent_switches", timed(4, 6, facts.Usage{Waits: known(5e5)}), work)
	expectCodes(t, "counters", "many_branch_misses many_cache_misses", imported(misses))
	misses.BranchMissRate, misses.CacheMissRate = facts.Figure{}, facts.Figure{}
	expectCodes(t, "counts without their rate", "", imported(misses))
}

func TestRulesOnSamples(t *testing.T) {
	faults := sampled(1000, "malloc", 90)
	faults.Profile.OfTime = false
	expectCodes(t, "malloc", "allocation", sampled(1000, "_int_malloc", 30))
	expectCodes(t, "a name that holds free", "", sampled(1000, "tree_free_list", 30))
	expectCodes(t, "too few samples", "", sampled(20, "malloc", 30))
	expectCodes(t, "samples of faults", "", faults)
	expectCodes(t, "the larger profile", "copying",
		sampled(500, "malloc", 30), sampled(1000, "__memmove_avx_unaligned_erms", 30))
}

func TestRulesOnTopDownAndBranches(t *testing.T) {
	mispredicts := pipeline(values{"bad_speculation": 30, "branch_mispredicts": 28}, "bad_speculation",
		"branch_mispredicts")
	fetch := pipeline(values{"frontend_bound": 40, "fetch_bandwidth": 30}, "frontend_bound", "fetch_bandwidth")
	loop := func(l facts.Loop) facts.Facts {
		l.Time = known(20)
		return recorded(1e5, facts.Branches{Loops: []facts.Loop{l}})
	}
	short := loop(facts.Loop{Instructions: known(5), Alignment: 8})
	loads := facts.Facts{Loads: &facts.Loads{Samples: 500, Share: 70, Cycles: 200}}

	expectCodes(t, "little retiring, flagged", "", pipeline(values{"retiring": 8}, "retiring"))
	expectCodes(t, "level 1 alone", "frontend_bound backend_bound",
		pipeline(values{"backend_bound": 30, "frontend_bound": 40}, "backend_bound", "frontend_bound"))
	expectCodes(t, "level 2 says more", "branch_mispredicts", mispredicts)
	expectCodes(t, "not flagged", "", pipeline(values{"backend_bound": 60}))
	expectCodes(t, "a branch says more", "mispredicted_branch", mispredicts, missed(1e5, facts.Branch{}))
	expectCodes(t, "too few records", "branch_mispredicts", mispredicts, missed(500, facts.Branch{}))
	expectCodes(t, "a common target", "devirtualize", mispredicts, missed(1e5, facts.Branch{TargetShare: known(50)}))
	expectCodes(t, "only arithmetic", "conditional_move", mispredicts, missed(1e5, facts.Branch{SkipsArithmetic: true}))
	expectCodes(t, "top-down sees no cost", "",
		pipeline(values{"branch_mispredicts": 2}), missed(1e5, facts.Branch{TimeAfter: known(9)}))
	expectCodes(t, "the records see a cost", "mispredicted_branch", missed(1e5, facts.Branch{TimeAfter: known(9)}))
	expectCodes(t, "the records see no cost", "", missed(1e5, facts.Branch{TimeAfter: known(1)}))
	expectCodes(t, "big code", "big_code",
		pipeline(values{"tma_bottleneck_big_code": 25}), recorded(1e5, facts.Branches{}))
	expectCodes(t, "fetching was not measured", "", short)
	expectCodes(t, "a short loop", "unroll_loop align_loop", fetch, short)
	expectCodes(t, "a loop of unknown length is not short", "fetch_bandwidth", fetch, loop(facts.Loop{Alignment: 64}))
	expectCodes(t, "a slow loop", "loop_below_ideal", loop(facts.Loop{IPC: known(1), IdealIPC: known(3)}))
	expectCodes(t, "a loop of unknown speed is not slow", "", loop(facts.Loop{IdealIPC: known(3)}))
	expectCodes(t, "a straight callee", "inline_function",
		fetch, recorded(1e5, facts.Branches{Callees: []facts.Callee{{Time: known(8), Straight: true}}}))
	expectCodes(t, "a slow load", "slow_load", loads)
	expectCodes(t, "memory, with its load", "memory_bound", loads, pipeline(values{"memory_bound": 50}, "memory_bound"))
	expectCodes(t, "prefetches", "useless_prefetches",
		pipeline(values{"tma_bottleneck_cache_memory_bandwidth": 30, "tma_info_memory_prefetches_useless_hwpf": 0.3}))
}

func TestTheVerdictAndTheAdviceAgreeOnWhatLimitsAWorkload(t *testing.T) {
	for _, c := range []struct {
		usage           facts.Facts
		verdict, advice string
	}{
		{facts.Facts{Usage: &facts.Usage{Wall: known(1e6), CPUs: known(0.1)}}, "too_short", ""},
		{plain(9.9, 0), "cpu_bound", ""},
		{plain(8.5, 0), "cpu_bound", ""},
		{timed(0.9, 9, facts.Usage{MinorFaults: known(1000)}), "cpu_bound", "kernel_time"},
		{plain(7.5, 0), "waiting", "not_cpu_bound"},
		{
			timed(0.01, 0, facts.Usage{MajorFaults: known(1), Waits: known(2), Preemptions: known(1)}), "waiting",
			"not_cpu_bound",
		},
		{timed(4, 0, facts.Usage{Preemptions: known(1200), Waits: known(10)}), "waiting", "not_cpu_bound"},
		{timed(1, 0, facts.Usage{MajorFaults: known(4000), Waits: known(4100)}), "paging", "major_faults"},
		{timed(1.9, 8, facts.Usage{MinorFaults: known(4e6)}), "paging", "minor_faults"},
	} {
		verdict := Diagnose(given{c.usage, {WantsVerdict: true}}).Verdict
		if verdict == nil || verdict.Code != c.verdict {
			t.Errorf("%+v: got %+v, want %s", c.usage.Usage, verdict, c.verdict)
		}
		expectCodes(t, c.verdict, c.advice, c.usage, facts.Facts{Asked: true})
	}
}

func TestTheVerdictGoesByTheMeasuredStates(t *testing.T) {
	for name, c := range map[string]struct {
		wall            facts.Wall // in seconds of 10
		verdict, advice string
	}{
		"a sleep beside a busy thread": {facts.Wall{Running: 1, Blocked: 9, Busy: 10}, "waiting", ""},
		"a busy host":                  {facts.Wall{Running: 4, Runnable: 6, Busy: 4}, "cpu_contended", ""},
		"too many threads":             {facts.Wall{Running: 2, Runnable: 8, Busy: 20}, "cpu_bound", "preempted"},
		"a pool with no known waker":   {facts.Wall{Blocked: 10, Unexplained: 10, Busy: 20}, "cpu_bound", ""},
		"a peer that was not recorded": {facts.Wall{Running: 1, Blocked: 9, Unexplained: 9, Busy: 1}, "waiting", ""},
		"page faults":                  {facts.Wall{Running: 3, Blocked: 7, Paging: 6, Busy: 3}, "paging", ""},
	} {
		w := c.wall
		for _, seconds := range []*float64{&w.Running, &w.Runnable, &w.Blocked, &w.Paging, &w.Unexplained, &w.Busy} {
			*seconds *= 1e9
		}
		w.Elapsed = 10e9
		measured := facts.Facts{Wall: &w, WantsVerdict: true}
		if verdict := Diagnose(given{measured}).Verdict; verdict == nil || verdict.Code != c.verdict {
			t.Errorf("%s: got %+v, want %s", name, verdict, c.verdict)
		}
		expectCodes(t, name, c.advice, measured)
	}
}

func TestTheVerdictOnARunningProcessDoesNotClaimAReason(t *testing.T) {
	counted := facts.Facts{Usage: &facts.Usage{Wall: known(2e9), CPUs: known(0.5)}, WantsVerdict: true}
	got := Diagnose(given{counted}).Verdict
	if !strings.Contains(got.Message, "or preempted") ||
		!strings.HasPrefix(got.Evidence, "1.00 s of CPU time in 2.00 s") {
		t.Errorf("got %+v", got)
	}
	if got := Diagnose(given{{WantsVerdict: true}}).Verdict; got != nil {
		t.Errorf("with no times, got %+v", got)
	}
}

func TestAFindingHasItsStakeEvidenceAndPlace(t *testing.T) {
	// Half of the time is on the CPU, 28% of that is lost, and the branch has half of all 4,000 misses.
	got := advise(plain(5, 0), pipeline(values{"branch_mispredicts": 28}, "branch_mispredicts"),
		missed(1e5, facts.Branch{Site: facts.Site{Source: "f.c:3"}}))[1]
	if !strings.HasSuffix(got.Message, "A fix saves at most 700 ms of CPU time (14.0%).") ||
		!strings.HasSuffix(got.Evidence, "branch_mispredicts is 28.0%; where: f+0x10 (f.c:3)") {
		t.Errorf("got %+v", got)
	}
}

func TestAStakeIsToldAsWhatWasMeasured(t *testing.T) {
	work := sampled(1000, "work", 90)
	inUser := sampled(1000, "malloc", 50)
	inUser.Profile.UserOnly = true
	stalls := pipeline(values{"backend_bound": 50}, "backend_bound")
	stalls.Pipeline.UserOnly = true
	pauses := facts.Facts{Costs: []facts.Cost{{Code: "pauses", Message: "It pauses.", Time: 2e9}}}
	for _, c := range []struct {
		given      given
		code, want string
	}{
		// These 40 s may hold a serial phase of 9 s, so half of the elapsed time is no bound.
		{given{plain(40, 40), work}, "kernel_time", "at most 40.0 s of CPU time (50.0%)."},
		{given{plain(2, 0), work}, "not_cpu_bound", "at most 8.00 s of elapsed time (80.0%)."},
		{given{plain(2, 8), inUser}, "allocation", "That is 1.00 s of CPU time (10.0%)."},
		{given{plain(2, 8), stalls}, "backend_bound", "at most 1.00 s of CPU time (10.0%)."},
		{given{pipeline(values{"retiring": 60}, "retiring")}, "retiring", "That is 60.0% of the CPU time."},
		{given{plain(10, 0), pauses}, "pauses", "It pauses. A fix saves at most 2.00 s of elapsed time (20.0%)."},
		{given{pauses}, "pauses", "It pauses. A fix saves at most 2.00 s."},
	} {
		isWanted := func(f report.Finding) bool { return f.Code == c.code && strings.HasSuffix(f.Message, c.want) }
		if got := advise(c.given...); !slices.ContainsFunc(got, isWanted) {
			t.Errorf("want %s with %q in %+v", c.code, c.want, got)
		}
	}
}

func TestAnAnalyzersOwnCostIsRankedAmongTheRules(t *testing.T) {
	for seconds, want := range map[float64]string{4: "pauses allocation", 2: "allocation pauses", 0.1: "allocation"} {
		cost := facts.Facts{Costs: []facts.Cost{{Code: "pauses", Time: seconds * 1e9}}}
		expectCodes(t, fmt.Sprint(seconds), want, plain(10, 0), sampled(1000, "malloc", 30), cost)
	}
}

func TestTheKernelTimeOfManyShortProcessesIsLaidToTheirStarts(t *testing.T) {
	for processes, want := range map[float64]bool{1: false, 30: false, 400: true} {
		build := sampled(1000, "work", 90)
		build.Profile.Processes = known(processes)
		next := advise(timed(6, 4, facts.Usage{MinorFaults: known(2e6)}), build)[0].Next
		if strings.HasPrefix(next, "start fewer processes") != want {
			t.Errorf("%v processes: %s", processes, next)
		}
	}
}

func TestTheKindOfCoreWithMostWorkDecidesAndIsNamed(t *testing.T) {
	small := pipeline(values{"backend_bound": 80}, "backend_bound")
	small.Pipeline.Core, small.Pipeline.Slots = "cpu_atom", known(1)
	large := pipeline(values{"frontend_bound": 30}, "frontend_bound")
	large.Pipeline.Core, large.Pipeline.Slots = "cpu_core", known(9)
	got := advise(small, large)
	if codes(got) != "frontend_bound" || !strings.HasSuffix(got[0].Evidence, "of the slots of cpu_core") {
		t.Errorf("got %+v", got)
	}
}

func TestEveryRuleIsInTheManualAndReplacesOnlyRules(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/reference/advice.md")
	if err != nil {
		t.Fatal(err)
	}
	all := rules()
	for _, r := range all {
		if !strings.Contains(string(manual), "`"+r.code+"`") || r.try == "" {
			t.Errorf("%s lacks its entry or advice", r.code)
		}
		for _, code := range r.replaces {
			if !slices.ContainsFunc(all, func(other rule) bool { return other.code == code }) {
				t.Errorf("%s replaces %s, which is no rule", r.code, code)
			}
		}
	}
}

func TestAShareIsNotSaidTwice(t *testing.T) {
	got := advise(sampled(1000, "malloc", 30))[0]
	if strings.Count(got.Message, "30.0%") != 1 || got.Evidence != "malloc 30.0%" ||
		!strings.HasSuffix(got.Next, "shows the callers") {
		t.Errorf("got %+v", got)
	}
}

func TestAdviceThatWouldSaveLittleStandsOnlyInTheTable(t *testing.T) {
	advice := Diagnose(given{plain(0.1, 0), pipeline(values{"backend_bound": 60}, "backend_bound")}).Advice
	isListed := func(row report.Row) bool { return row["rule"] == "backend_bound" }
	if strings.Contains(codes(advice.Findings), "backend_bound") || !slices.ContainsFunc(advice.Tables[0].Rows, isListed) {
		t.Errorf("got %+v", advice)
	}
}
