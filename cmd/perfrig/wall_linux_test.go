package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/testenv"
)

// plot is a folder in which an ordinary user profiles planted programs.
type plot struct {
	testing.TB
	dir string
	// asSelf runs them as whoever runs the test, even if that is root.
	asSelf bool
}

func newPlot(t testing.TB, perfrig string) *plot {
	p := newBarePlot(t, perfrig)
	p.compile("gcc", "plant", "-fomit-frame-pointer")
	return p
}

// newBarePlot copies perfrig, since another user cannot reach the test's own folders.
func newBarePlot(t testing.TB, perfrig string) *plot {
	dir, err := os.MkdirTemp("", "perfrig-planted-")
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	testenv.Must(t, os.Chmod(dir, 0o777))
	p := &plot{TB: t, dir: dir}
	p.do(exec.Command("cp", perfrig, filepath.Join(dir, "perfrig")))
	return p
}

func (p *plot) do(cmd *exec.Cmd) string {
	p.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		p.Fatalf("%q: %v\n%s", cmd.Args, err, &stderr)
	}
	return string(output)
}

func (p *plot) compile(compiler, name, flag string) {
	p.do(exec.Command(testenv.Program(p, compiler), "-O2", "-g", "-pthread", flag,
		"-o", filepath.Join(p.dir, name), "testdata/planted/plant.c"))
}

func (p *plot) compileGo() {
	p.do(exec.Command(testenv.Program(p, "go"), "build", "-o", p.dir, "./testdata/planted/goplant"))
}

func (p *plot) command(args ...string) *exec.Cmd {
	const nobody = 65534
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir}
	if os.Geteuid() == 0 && !p.asSelf {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// profiled is the report on a planted program, and what that said of itself.
type profiled struct {
	report.Report
	run      string
	function string
	truth    float64
}

func (p *plot) profile(args ...string) (got profiled) {
	p.Helper()
	parent, err := os.MkdirTemp(p.dir, "")
	testenv.Must(p, err)
	testenv.Must(p, os.Chmod(parent, 0o777))
	got.run = filepath.Join(parent, "run")
	profile := []string{"./perfrig", "profile", "--out", got.run, "--format=json", "--top=0"}
	text := p.do(p.command(append(profile, args...)...))
	testenv.Must(p, json.Unmarshal([]byte(text), &got.Report))
	for line := range strings.Lines(got.file("stdout.log")) {
		var time float64
		if _, err := fmt.Sscanf(line, "truth %s %g", &got.function, &time); err == nil {
			got.truth += time
		}
	}
	return got
}

func (r profiled) path(name string) string {
	found, _ := filepath.Glob(filepath.Join(r.run, "executions", "*", name))
	return strings.Join(found, "")
}

func (r profiled) file(name string) string { return contentOf("", r.path(name)) }

func (r profiled) rows(table string) []report.Row {
	for _, section := range r.Sections {
		for _, t := range section.Tables {
			if t.Name == table {
				return t.Rows
			}
		}
	}
	return nil
}

func (r profiled) metric(name string) float64 {
	for _, section := range r.Sections {
		for _, m := range section.Metrics {
			if m.Name == name {
				return m.Value
			}
		}
	}
	return math.NaN()
}

// timeOf sums the rows that have a value in a column. An empty column takes them all.
func (r profiled) timeOf(table, column, value string) (sum float64) {
	for _, row := range r.rows(table) {
		if time, _ := row["time"].(float64); column == "" || row[column] == value {
			sum += time
		}
	}
	return sum
}

// leader is the first row of the path that the host's other load does not decide.
func (r profiled) leader() report.Row {
	for _, row := range r.rows("wall_path") {
		if row["state"] != "runnable" {
			return row
		}
	}
	return nil
}

func (r profiled) decoyTime() (sum float64) {
	for _, decoy := range []string{"idle_worker", "bystander", "heartbeat", "main.heartbeat"} {
		sum += r.timeOf("wall_path", "function", decoy)
	}
	return sum
}

// serialChain has three steps in turn, and two beside them that end sooner.
const serialChain = `
all: third busy brief
first: ; @./plant step 4
second: first ; @./plant step 3
third: second ; @./plant step 5
busy: ; @./plant spin 5
brief: ; @sleep 0.05
`

type plantedCase struct {
	command []string
	// kind is that of the cause, and replaced that of a wait which it stands in for.
	kind, replaced string
}

func plantedCases(p *plot) []plantedCase {
	p.compileGo()
	testenv.Must(p, os.WriteFile(filepath.Join(p.dir, "Makefile"), []byte(serialChain), 0o666))
	return []plantedCase{
		{[]string{"./plant", "sleep"}, "sleep", ""},
		{[]string{"./plant", "mutex"}, "sleep", "lock"},
		{[]string{"./plant", "condition"}, "", "lock"},
		{[]string{"./plant", "pool"}, "sleep", "lock"},
		{[]string{"./plant", "stop"}, "sleep", ""},
		{[]string{"sh", "-c", "sleep 9 & ./plant step 10; kill $!; wait"}, "sleep", "child"},
		{[]string{"./plant", "pipe"}, "sleep", "pipe"},
		{[]string{"./plant", "socket"}, "sleep", "socket"},
		{[]string{"sh", "-c", "./plant step 10 | cat | cat"}, "sleep", "pipe"},
		{[]string{testenv.Program(p, "make"), "-j3"}, "sleep", "child"},
		{[]string{"./goplant", "syscall"}, "sleep", ""},
		{[]string{"./goplant", "sleep"}, "sleep", ""},
		{[]string{"./goplant", "mutex"}, "sleep", ""},
		{[]string{"./goplant", "condition"}, "sleep", ""},
		{[]string{"./goplant", "socket"}, "sleep", ""},
		{[]string{"sh", "-c", "./plant step 10 & ./plant spin 20"}, "sleep", ""},
	}
}

// A loaded host keeps perfrig from seeing some waits, so the benchmark holds the times to their targets.
func TestThePlantedCauseLeadsTheCriticalPath(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	for _, c := range plantedCases(p) {
		// Beside other tests a waker may stay unknown, or a stack be missed. Neither is a wrong answer.
		const tries = 3
		var got profiled
		for range tries {
			got = p.profile(append([]string{"--"}, c.command...)...)
			if got.decoyTime() > got.truth/4 {
				t.Errorf("%q: a decoy is on the path: %v", c.command, got.rows("wall_path"))
			}
			if got.leader()["function"] == got.function && got.timeOf("wall_path", "function", got.function) >= got.truth/2 {
				break
			}
		}
		path := got.rows("wall_path")
		if leader := got.leader(); leader["function"] != got.function || leader["kind"] != c.kind {
			t.Errorf("%q: want %s %s first, got %v", c.command, c.kind, got.function, path)
		}
		if sum, wall := got.timeOf("wall_path", "", ""), got.metric("wall_time"); sum != wall {
			t.Errorf("%q: the path has %v ns of %v", c.command, sum, wall)
		}
		if time := got.timeOf("wall_path", "function", got.function); time < got.truth/2 || time > got.truth*1.1 {
			t.Errorf("%q: %v ns, and truly %v", c.command, time, got.truth)
		}
		if c.replaced != "" && got.timeOf("waits", "kind", c.replaced) < got.truth/2 {
			t.Errorf("%q: want a wait of the kind %s, got %v", c.command, c.replaced, got.rows("waits"))
		}
	}
}

// rightStacks is the share of the time of the case "stacks" whose stack is whole and as the source has it.
func rightStacks(got profiled) float64 {
	var right, all float64
	for _, row := range got.rows("waits") {
		if time := row["time"].(float64); row["kind"] == "sleep" {
			all += time
			stack := row["stack"].(string)
			if strings.Contains(stack, ";outer;middle;inner;") && strings.Count(stack, "middle") == 1 &&
				!strings.Contains(stack, "[truncated]") && !strings.Contains(stack, "litter") {
				right += time
			}
		}
	}
	return right / all
}

func TestTheStacksOfWaitsAreRightWithAndWithoutFramePointers(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	p.compile("gcc", "gcc-pointers", "-fno-omit-frame-pointer")
	p.compile("clang", "clang-pointers", "-fno-omit-frame-pointer")
	for _, program := range []string{"./plant", "./gcc-pointers", "./clang-pointers"} {
		if got := p.profile("--", program, "stacks"); rightStacks(got) != 1 {
			t.Errorf("%s: got %v", program, got.rows("waits"))
		}
	}
}

func TestAWaitForAFileLockLeadsToItsHolder(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	flock := testenv.Program(t, "flock")
	script := flock + " lock sh -c ': >held; sleep 1' & until [ -e held ]; do sleep 0.01; done; " + flock + " lock true"
	got := p.profile("--", "sh", "-c", script)
	waited := got.timeOf("waits", "kind", "lock")
	if waited == 0 || got.timeOf("wall_path", "kind", "lock") > waited/20 || got.leader()["process"] != "sleep 1" {
		t.Errorf("the path is %v, and the waits are %v", got.rows("wall_path"), got.rows("waits"))
	}
}

func TestARunningProcessShowsTheWaitThatItWasAlreadyIn(t *testing.T) {
	t.Parallel()
	if scope := contentOf("/proc/sys/kernel/yama", "ptrace_scope"); scope != "" && scope != "0\n" {
		t.Skip("Yama keeps an ordinary user from reading the process")
	}
	p := newPlot(t, testenv.Program(t, "perfrig"))
	server := p.command("./plant", "step", "100000")
	testenv.Must(t, server.Start())
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	got := p.profile("--pid", fmt.Sprint(server.Process.Pid), "--duration", "400ms")
	if leader := got.leader(); leader["function"] != "retry" || leader["process"] != "./plant step 100000" {
		t.Errorf("got %v", got.rows("wall_path"))
	}
}

func TestASecretInAChildsCommandLineIsNotStored(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	const password = "q7Lw2xVb9Rk4"
	script := "./plant step 10 --password " + password + "; true"
	testenv.Must(t, os.WriteFile(filepath.Join(p.dir, "fetch.sh"), []byte(script), 0o666))
	got := p.profile("--", "sh", "fetch.sh")
	stored := got.file("captured/wall.jsonl") + got.file("captured/wall.data") + contentOf(got.run, "report.json")
	if strings.Contains(stored, password) || !strings.Contains(stored, "step 10 --password") {
		t.Errorf("got %v", got.rows("wall_path"))
	}
}

func TestAWaitForAFileHasItsPath(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	var system syscall.Statfs_t
	testenv.Must(t, syscall.Statfs(p.dir, &system))
	if system.Type == unix.TMPFS_MAGIC {
		t.Skip("fsync does not wait for a file in memory")
	}
	got := p.profile("--", "./plant", "fsync", "2")
	isCommit := func(row report.Row) bool {
		return row["function"] == "commit" && row["kind"] == "file" && row["object"] == filepath.Join(p.dir, "journal")
	}
	if !slices.ContainsFunc(got.rows("wall_path"), isCommit) {
		t.Errorf("got %v", got.rows("wall_path"))
	}
}

func TestAGoroutineThatNobodyWaitsForDoesNotGetAnotherTimersWait(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	p.compileGo()
	if got := p.profile("--", "./goplant", "timer"); got.decoyTime() > got.truth/4 {
		t.Errorf("got %v", got.rows("wall_path"))
	}
}

func TestOpeningANamedPipeIsAWaitForAPipe(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	got := p.profile("--", "sh", "-c", "mkfifo named; (./plant step 10; echo >named) & cat named")
	if got.timeOf("waits", "kind", "pipe") < got.truth/2 {
		t.Errorf("got %v", got.rows("waits"))
	}
}

func TestAComparisonShowsTheWaitThatGrew(t *testing.T) {
	t.Parallel()
	p := newPlot(t, testenv.Program(t, "perfrig"))
	before, after := p.profile("--", "./plant", "sleep", "2"), p.profile("--", "./plant", "sleep", "20")
	text := p.do(p.command("./perfrig", "compare", before.run, after.run))
	if !regexp.MustCompile(`sleep +retry +\+`).MatchString(text) {
		t.Errorf("got %s", text)
	}
}
