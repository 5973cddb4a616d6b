package examine

import (
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/counts"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// executed is an execution of 1 s that used some of it in user mode.
func executed(pass string, user time.Duration) *analyzer.Execution {
	return &analyzer.Execution{Record: &rundir.Execution{
		Key: resolved.Key{Pass: pass}, Outcome: rundir.OK,
		Times: &rundir.Times{Wall: time.Second, User: &user, System: new(time.Duration)},
	}}
}

func diagnosed(executions []*analyzer.Execution, all ...facts.Facts) []compare.Section {
	var found Found
	for _, known := range all {
		found.Sections = append(found.Sections, compare.Section{Facts: known})
	}
	found.diagnose(&analyzer.Subject{Executions: executions})
	return found.Sections
}

func TestTheVerdictIsOfTheCleanPassAndGoesToTheSectionThatWantsIt(t *testing.T) {
	const ms = time.Millisecond
	executions := []*analyzer.Execution{
		executed(resolved.CleanPass, 800*ms), executed("sampled", ms), executed(resolved.CleanPass, 1000*ms),
	}
	got := diagnosed(executions, facts.Facts{}, facts.Facts{WantsVerdict: true})
	if len(got) != 2 || len(got[0].Findings) > 0 || got[1].Findings[0].Message != "CPU-bound: it kept 0.90 CPUs busy." {
		t.Errorf("got %+v", got)
	}
}

func TestARunningProcessIsJudgedOverTheTimeThatItWasCounted(t *testing.T) {
	attached := executed(resolved.CleanPass, 0)
	record := attached.Record
	record.Times.User, record.Times.System = nil, nil
	record.CountedFor, record.Counters = 2*time.Second, []rundir.Counter{{Event: "task-clock", Count: 2e9}}
	usage := counts.Describe(record).Facts.Usage
	got := diagnosed([]*analyzer.Execution{attached}, facts.Facts{WantsVerdict: true}, facts.Facts{Usage: usage})
	if verdict := got[0].Findings[0]; verdict.Code != "cpu_bound" ||
		verdict.Evidence != "2.00 s of CPU time in 2.00 s" {
		t.Errorf("got %+v", verdict)
	}
}

func TestWithoutAVerdictItsSectionIsLeftOut(t *testing.T) {
	if got := diagnosed(nil, facts.Facts{WantsVerdict: true}); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestACostThatEveryPassShowsIsToldOnceFromTheCleanOne(t *testing.T) {
	var found Found
	for pass, seconds := range map[string]float64{resolved.CleanPass: 0.25, "traced": 0.75} {
		costs := []facts.Cost{{Code: "pauses", Time: seconds * 1e9}}
		section := compare.Section{Section: report.Section{Pass: pass}, Facts: facts.Facts{Costs: costs}}
		found.Sections = append(found.Sections, section)
	}
	found.diagnose(&analyzer.Subject{Executions: []*analyzer.Execution{executed(resolved.CleanPass, time.Second)}})
	if got := found.Sections[2].Tables[0].Rows; len(got) != 1 || got[0]["stake_share"] != 25.0 {
		t.Errorf("got %+v", got)
	}
}
