package wall

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/switches"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

const ms = 1_000_000

// plan is a schedule that is written by hand, in milliseconds.
type plan struct{ observed.Schedule }

// start adds a process with one thread. The first has no parent.
func (p *plan) start(parent *observed.Life, command string, start, end int64) *observed.Life {
	words := strings.Fields(command)
	process := &observed.Process{
		PID: 100 + len(p.Lives), Start: start * ms, End: end * ms, Exited: true,
		Programs: []*observed.Program{{Start: start * ms, Name: path.Base(words[0]), Command: words}},
	}
	if parent != nil {
		process.Parent = parent.Process
		parent.Process.Children = append(parent.Process.Children, process)
	}
	p.Processes = append(p.Processes, process)
	p.End = max(p.End, process.End)
	return p.thread(process, parent, start, end)
}

func (p *plan) thread(process *observed.Process, creator *observed.Life, start, end int64) *observed.Life {
	life := &observed.Life{
		Process: process, TID: 100 + len(p.Lives), Name: process.LastProgram().Name, Creator: creator,
		Start: start * ms, End: end * ms, Exited: true,
	}
	process.Lives = append(process.Lives, life)
	p.Lives = append(p.Lives, life)
	return life
}

// block has a thread wait from start until it is woken, and then for a CPU until end. The frames are as for stackOf.
func block(life *observed.Life, kind string, start, woken, end int64, frames ...string) *observed.Wait {
	wait := &observed.Wait{Kind: kind, Call: "call", Stack: stackOf(frames...)}
	life.Pauses = append(life.Pauses, observed.Pause{
		Start: start * ms, Woken: woken * ms, End: end * ms, Wait: wait, Seen: true, Timed: true,
	})
	return wait
}

func (p *plan) input() *input {
	return &input{
		Reading: &switches.Reading{Schedule: &p.Schedule, Switches: 1000}, wakers: observed.NewWakers(&p.Schedule),
		execution: &analyzer.Execution{Record: &rundir.Execution{}}, aligned: true,
	}
}

// build has make run fetch and then cc. Beside them runs docs, which is the busiest and holds nothing up.
func build() *plan {
	p := &plan{}
	root := p.start(nil, "make -j2", 0, 1000)
	fetch := p.start(root, "./fetch schema", 10, 600)
	block(fetch, rundir.WaitSleep, 20, 520, 560, "fetch main fetch.c:9", "fetch retry fetch.c:40", "libc.so.6 usleep")
	p.start(root, "docs", 10, 410)
	p.start(root, "cc -c a.c", 610, 990)
	block(root, rundir.WaitChild, 10, 410, 410)
	block(root, rundir.WaitChild, 411, 600, 600)
	block(root, rundir.WaitChild, 610, 990, 990)
	return p
}

func described(t *testing.T, in *input) analyzer.Result {
	t.Helper()
	result, err := in.describe(t.Context())
	testenv.Must(t, err)
	return result
}

// wantRows compares some columns of a table. A row is its cells that are not empty, with times in milliseconds.
func wantRows(t *testing.T, result analyzer.Result, name, columns string, want ...string) {
	t.Helper()
	var got []string
	for _, table := range result.Tables {
		for _, row := range table.Rows {
			var cells []string
			for column := range strings.FieldsSeq(columns) {
				cell := row[column]
				if time, isTime := cell.(int64); isTime {
					cell = float64(time) / ms
				}
				if cell != nil && cell != "" {
					cells = append(cells, fmt.Sprint(cell))
				}
			}
			if table.Name == name {
				got = append(got, strings.Join(cells, " | "))
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantMetrics(t *testing.T, result analyzer.Result, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		at := slices.IndexFunc(result.Metrics, func(m report.Metric) bool { return m.Name == name })
		if at < 0 || math.Abs(result.Metrics[at].Value-value) > value/1e9 {
			t.Errorf("want %s = %v, got %v", name, value, result.Metrics)
		}
	}
}

func TestThePathReplacesAWaitForAChildAndLeavesOutTheBystander(t *testing.T) {
	result := described(t, build().input())
	wantRows(t, result, "wall_path", "process state kind function line time share",
		"./fetch schema | blocked | sleep | retry | fetch.c:40 | 500 | 50",
		"cc -c a.c | running | [not sampled] | 380 | 38",
		"./fetch schema | running | [not sampled] | 50 | 5",
		"./fetch schema | runnable | 40 | 4",
		"make -j2 | running | [not sampled] | 30 | 3")
	wantMetrics(t, result, map[string]float64{
		"path_running_time": 460 * ms, "path_runnable_time": 40 * ms, "path_blocked_time": 500 * ms,
		"running_time": 861 * ms, "runnable_time": 40 * ms, "blocked_time": 1469 * ms, "seen_wait_share": 100,
	})
	const want = "Of 1.00 s, 50% went to ./fetch schema, asleep in retry (fetch.c:40), " +
		"and 38% to cc -c a.c, running where it was not sampled."
	if got := result.Findings[0]; got.Message != want || !strings.HasSuffix(got.Evidence, "fetch 59%, cc 38%, make 3%") {
		t.Errorf("got %+v", got)
	}
}

func TestTheOtherTablesHaveAllThreads(t *testing.T) {
	result := described(t, build().input())
	wantRows(t, result, "waits", "program kind function object time count stack",
		"make | child | docs, cc, fetch | 969 | 3",
		"fetch | sleep | retry | 500 | 1 | main;retry;usleep")
	wantRows(t, result, "processes", "process pid parent start elapsed cpu_time",
		"docs | 102 | 100 | 10 | 400 | 400",
		"cc -c a.c | 103 | 100 | 610 | 380 | 380",
		"./fetch schema | 101 | 100 | 10 | 590 | 50",
		"make -j2 | 100 | 0 | 1000 | 31")
	// A sleeping fetch is a job in progress, so the build is serial only once docs has ended.
	wantRows(t, result, "serial_phases", "start time process", "411 | 589 | cc -c a.c")
	wantMetrics(t, result, map[string]float64{"parallelism": 1.401, "serial_time": 589 * ms})
}

func TestProcessesOfOneProgramAreAddedUp(t *testing.T) {
	p := &plan{}
	root := p.start(nil, "sh", 0, 100)
	p.start(root, "cc a.c", 10, 40)
	p.start(root, "/bin/cc b.c", 10, 60)
	block(root, rundir.WaitChild, 10, 90, 90)
	wantRows(t, described(t, p.input()), "programs", "program cpu_time cpu_share count elapsed",
		"cc | 80 | 80 | 2 | 80", "sh | 20 | 20 | 1 | 100")
}

func TestTheAdviceAddsUpAFunctionThatManyCommandsShare(t *testing.T) {
	p := &plan{}
	root := p.start(nil, "sh", 0, 1000)
	for start := int64(200); start < 1000; start += 100 {
		step := p.start(root, fmt.Sprint("./fetch ", start), start, start+100)
		block(step, rundir.WaitSleep, start+5, start+95, start+95, "fetch retry fetch.c:40")
		block(root, rundir.WaitChild, start, start+100, start+100)
	}
	const want = "over 8 commands, 72% went to fetch, asleep in retry (fetch.c:40)"
	if got := described(t, p.input()).Findings[0].Evidence; got != want {
		t.Errorf("got %q", got)
	}
}

func TestRunningTimeIsSplitAtAnExec(t *testing.T) {
	p := &plan{}
	life := p.start(nil, "env tool", 0, 100)
	life.Process.Programs = append(life.Process.Programs, &observed.Program{Start: 30 * ms, Name: "tool"})
	life.Name = "tool"
	wantRows(t, described(t, p.input()), "wall_path", "process thread time", "tool | tool | 70", "env tool | env | 30")
}

func TestAWaitWithoutAKnownWakerStandsAndIsMarked(t *testing.T) {
	p := &plan{}
	life := p.start(nil, "client", 0, 100)
	block(life, rundir.WaitSocket, 10, 90, 90, "client ask c.c:7", "libc.so.6 recv").Object = "10.0.0.1:80"
	result := described(t, p.input())
	wantRows(t, result, "wall_path", "kind object waker time", "socket | 10.0.0.1:80 | unknown | 80", "20")
	const want = "80% went to client, waiting on a socket (10.0.0.1:80) in ask (c.c:7), with no known waker"
	if got := result.Findings[0].Message; !strings.Contains(got, want) || result.Facts.Wall.Unexplained != 80*ms {
		t.Errorf("got %q and %+v", got, result.Facts.Wall)
	}
}

func TestAWaitForTheGILStandsAndNamesItsHolder(t *testing.T) {
	p := &plan{}
	main := p.start(nil, "python", 0, 100)
	block(main, rundir.WaitGIL, 20, 80, 80).Owner = p.thread(main.Process, main, 10, 90)
	wantRows(t, described(t, p.input()), "wall_path", "kind object time", "GIL | held by thread 101 | 60", "40")
}

func TestAnExitRunsForNoLongerThanTheKernelHasCharged(t *testing.T) {
	for charged, want := range map[time.Duration][]string{
		630: {"running | [not sampled] | 600", "runnable | [exit] | 370", "running | [exit] | 30"},
		// The whole exit fits, or the charge is less than what was recorded and so tells nothing.
		1050: {"running | [not sampled] | 600", "running | [exit] | 400"},
		500:  {"running | [not sampled] | 600", "running | [exit] | 400"},
	} {
		p := &plan{}
		p.start(nil, "big", 0, 600)
		p.End = 1000 * ms
		in := p.input()
		user, system := charged*ms, time.Duration(0)
		in.execution.Record.Times = &rundir.Times{User: &user, System: &system}
		wantRows(t, described(t, in), "wall_path", "state function time", want...)
	}
}

func during(name string, parts ...observed.Part) *observed.Selection {
	for i := range parts {
		parts[i].Start *= ms
		parts[i].End *= ms
	}
	return observed.SelectParts(name, parts)
}

func TestAStretchHasItsPartOfTheWholePath(t *testing.T) {
	in := build().input()
	in.execution.During = during("300ms..540ms", observed.Part{Window: observed.Window{Start: 300, End: 540}})
	result := described(t, in)
	wantRows(t, result, "wall_path", "process state time",
		"./fetch schema | blocked | 220", "./fetch schema | runnable | 20")
	wantRows(t, result, "processes", "process elapsed cpu_time",
		"docs | 110 | 110", "make -j2 | 240 | 1", "./fetch schema | 240 | 0")
}

func TestThePathOfASpanEndsInItsThread(t *testing.T) {
	in := build().input()
	const docs = 102
	question := &analyzer.Question{During: during("render",
		observed.Part{Window: observed.Window{Start: 50, End: 100}, TID: docs},
		observed.Part{Window: observed.Window{Start: 200, End: 230}, TID: docs})}
	in.execution.Questions, in.execution.During = []*analyzer.Question{question}, question.During
	result := described(t, in)
	wantRows(t, result, "wall_path", "process state time", "docs | running | 80")
	if !strings.HasPrefix(question.Answer, "During render, 100% went to docs, running") || result.Findings != nil {
		t.Errorf("the answer is %q, and the advice %v", question.Answer, result.Findings)
	}
}

func TestTimesAreNoMetricsIfManyRecordsWereLost(t *testing.T) {
	for lost, hasMetrics := range map[uint64]bool{10: true, 11: false} {
		in := build().input()
		in.lost = lost
		result := described(t, in)
		isWarning := func(f report.Finding) bool { return f.Code == "switches_lost" }
		if len(result.Metrics) > 0 != hasMetrics || result.Facts.WantsVerdict != hasMetrics ||
			!slices.ContainsFunc(result.Findings, isWarning) {
			t.Errorf("with %d of 1000 lost, got %+v", lost, result)
		}
	}
}

func TestTheFlameGraphKnowsWhenAllOfItsTimeWasSpent(t *testing.T) {
	in := build().input()
	in.options.Charts = true
	var sum int64
	for _, piece := range described(t, in).Charts[0].(chart.Flame).Course.Pieces {
		sum += piece.Weight
		if piece.Weight != piece.End-piece.Start {
			t.Errorf("got %+v", piece)
		}
	}
	if sum != 1000*ms {
		t.Errorf("its pieces add up to %d", sum)
	}
}

func TestThePageDrawsTheThreadsThatMatterAndAnExportAll(t *testing.T) {
	p := &plan{}
	root := p.start(nil, "sh", 0, 100)
	for i := range int64(50) {
		p.start(root, "job", 1, 2+i)
	}
	const lanes = 2 // the critical path and the processes
	for export, want := range map[string]int{"": 32, "perfetto": 51} {
		in := p.input()
		in.options = analyzer.Options{Charts: true, Export: export}
		tracks := described(t, in).Observed[0].Tracks[lanes:]
		if len(tracks) != want || tracks[0].Task.TID != root.TID || tracks[want-1].Task.TID != 150 {
			t.Errorf("for %q, got %d tracks: %v", export, len(tracks), tracks)
		}
	}
}
