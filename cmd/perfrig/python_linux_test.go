package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/internal/testenv"
)

// Debian's is static and stripped.
var pythonVersions = []string{"3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "Debian"}

// newPythonPlot also gives the interpreter.
func newPythonPlot(t testing.TB, perfrig, version string) (*plot, string) {
	python := "/usr/bin/python3"
	if version != "Debian" {
		python = testenv.Python(t, version, "python")
	}
	p := newBarePlot(t, perfrig)
	p.do(exec.Command("cp", "testdata/planted/plant.py", p.dir))
	// Another user may be unable to reach an interpreter in this one's home.
	p.asSelf = p.command(testenv.Program(t, python), "-V").Run() != nil
	return p, python
}

// plantedLine gives the place of the line that ends in a comment.
func plantedLine(comment string) string {
	lines := strings.Split(contentOf("", "testdata/planted/plant.py"), "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "# "+comment) })
	return "plant.py:" + strconv.Itoa(at+1)
}

// folded is the weights of stacks, whose frames are joined by semicolons.
type folded map[string]float64

func parseFolded(text string) folded {
	weights := folded{}
	for line := range strings.Lines(text) {
		if at := strings.LastIndexByte(line, ' '); at > 0 {
			weight, _ := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			weights[line[:at]] += weight
		}
	}
	return weights
}

func (p *plot) stacksOf(got profiled) folded {
	text := p.do(p.command("./perfrig", "export", "--to", "folded", got.run))
	return parseFolded(strings.ReplaceAll(text, "_[p]", ""))
}

func (f folded) weightOf(pattern string) (sum float64) {
	matcher := regexp.MustCompile(pattern)
	for stack, weight := range f {
		if matcher.MatchString(stack) {
			sum += weight
		}
	}
	return sum
}

func (r profiled) hasRow(table string, cells ...string) bool {
	for _, row := range r.rows(table) {
		matches := true
		for i := 0; i < len(cells); i += 2 {
			text, _ := row[cells[i]].(string)
			matches = matches && regexp.MustCompile(cells[i+1]).MatchString(text)
		}
		if matches {
			return true
		}
	}
	return false
}

func (r profiled) finding(code string) string {
	for _, section := range r.Sections {
		for _, finding := range section.Findings {
			if finding.Code == code {
				return finding.Message
			}
		}
	}
	return ""
}

// A loaded host makes some reads late, so this asks that each stack be there, and that none be wrong.
func TestEachPythonGivesItsFunctionsAndLines(t *testing.T) {
	for _, version := range pythonVersions {
		t.Run(version, func(t *testing.T) {
			p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), version)
			got := p.profile("--", python, "plant.py", "everything", "0.08")
			stacks := p.stacksOf(got)
			for _, pattern := range []string{
				`^_bootstrap[^;]*;.*;in_thread;spin;one$|^Thread._bootstrap;.*;in_thread;spin;one$`,
				`^<module>[^;]*;everything;.*;in_fork;spin;one$`,
				`^<module>[^;]*;in_subprocess;spin;one$`,
				`;everything;[^;]*<genexpr>[^;]*;generator;one$`,
				`;everything;run.*;coroutine;one$`,
				`;everything;(Made\.)?__init__[^;]*;one$`,
				`;everything;計算;spin;one$`,
				`;everything;callback;.*qsort.*;compare;one$`,
				`;everything;garbage;<garbage collection>$`,
				`;everything;generated;pong\d+;three$`,
				`^<module>[^;]*;everything;(deep;){201}spin;one$`,
				`;everything;squeeze;(.*;)?deflate`,
				`;everything;<import>;<module>`,
			} {
				if stacks.weightOf(pattern) == 0 {
					t.Errorf("no stack matches %s", pattern)
				}
			}
			for _, pattern := range []string{`_PyEval`, `ping\d+;three|pong\d+;one`, `qsort.*;callback`} {
				if weight := stacks.weightOf(pattern); weight > 0 {
					t.Errorf("%v of the stacks match %s", weight, pattern)
				}
			}
			for table, cells := range map[string][]string{
				"hot_lines":    {"line", plantedLine("one") + "$", "source", `^for i in repeat\(999, 10000\)`},
				"native_calls": {"line", plantedLine("squeeze") + "$", "module", `^libz\.`},
				"waits":        {"line", plantedLine("nap") + "$", "kind", "sleep", "stack", ";everything;nap;"},
				"imports":      {"module", `^asyncio/__init__\.py$`},
			} {
				if !got.hasRow(table, cells...) {
					t.Errorf("%s has no row with %q: %v", table, cells, got.rows(table))
				}
			}
			headline := got.finding("hot_function")
			isNamed := strings.Contains(headline, " is one,") || got.metric("unread_stack_share") > 50
			if !isNamed || got.rows("disassembly") != nil {
				t.Errorf("got the headline %q, or a disassembly", headline)
			}
		})
	}
}

func TestAnExportedPythonProfileReadsAsItsRecording(t *testing.T) {
	p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), "Debian")
	got := p.profile("--", python, "plant.py", "alternate", "0.2")
	readBack := func(format, file string) (again profiled) {
		exported := p.do(p.command("./perfrig", "export", "--to", format, got.run))
		testenv.Must(t, os.WriteFile(filepath.Join(p.dir, file), []byte(exported), 0o666))
		text := p.do(p.command("./perfrig", "analyze", "--format=json", file))
		testenv.Must(t, json.Unmarshal([]byte(text), &again))
		return again
	}
	again := readBack("pprof", "cpu.pb.gz")
	for table, column := range map[string]string{
		"functions_by_self": "function", "hot_lines": "line", "native_calls": "function",
	} {
		want, have := got.rows(table)[0], again.rows(table)[0]
		if have[column] != want[column] || have["self"] != want["self"] {
			t.Errorf("%s starts with %v, and did with %v", table, have, want)
		}
	}
	collapsed := readBack("folded", "stacks.txt")
	want, have := got.rows("functions_by_self")[0], collapsed.rows("functions_by_self")[0]
	if have["function"] != want["function"] || have["self"] != want["self"] {
		t.Errorf("collapsed stacks start with %v, and the recording with %v", have, want)
	}
}

func TestAWaitForTheGILNamesItsHolder(t *testing.T) {
	for _, version := range []string{"3.9", "3.12", "3.14", "Debian"} {
		p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), version)
		got := p.profile("--", python, "plant.py", "contend", "0.2")
		if !got.hasRow("waits", "kind", "GIL", "object", `^held by thread \d+$`, "stack", "in_thread;spin") {
			t.Errorf("%s: got %v", version, got.rows("waits"))
		}
		// On a loaded host the path crosses to the holder at each wait that was not seen. It may
		// then have so little of the GIL that none of the holder's stacks was read in that time.
		var waited time.Duration
		for _, row := range got.rows("wall_path") {
			if row["kind"] == "GIL" {
				waited += time.Duration(row["time"].(float64))
			}
		}
		isSampled := waited > 100*time.Millisecond && got.metric("unread_stack_share") < 50
		if isSampled && !got.hasRow("wall_path", "kind", "GIL", "object", `^held by thread \d+, running one$`) {
			t.Errorf("%s: got %v", version, got.rows("wall_path"))
		}
	}
}

func TestStacksThroughPythonsTrampolinesAreWhole(t *testing.T) {
	for _, version := range []string{"3.12", "3.14"} {
		p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), version)
		got := p.profile("--", python, "-X", "perf", "plant.py", "callback", "0.3")
		for _, thread := range got.rows("threads") {
			os.Remove(filepath.Join("/tmp", "perf-"+thread["pid"].(string)+".map"))
		}
		// The C library's frames lie between two trampolines, so only a whole native stack has them.
		stacks := p.stacksOf(got)
		whole, all := stacks.weightOf(`^<module>[^;]*;callback;.*qsort.*;compare;one`), stacks.weightOf(`;one`)
		if whole <= 0.95*all || stacks.weightOf(`py::|JIT\];one`) > 0 {
			t.Errorf("%s: %v of %v are whole: %v", version, whole, all, stacks)
		}
	}
}

func TestARunningPythonIsRead(t *testing.T) {
	p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), "Debian")
	p.asSelf = true // Yama lets an ordinary user read only descendants
	running := p.command(python, "plant.py", "split", "60")
	testenv.Must(t, running.Start())
	t.Cleanup(func() {
		_ = running.Process.Kill()
		_ = running.Wait()
	})
	got := p.profile("--pid", strconv.Itoa(running.Process.Pid), "--duration", "2s")
	if !got.hasRow("hot_lines", "line", plantedLine("three")+"$") && got.finding("interpreter_unread") == "" {
		t.Errorf("got %v", got.rows("functions_by_self"))
	}
}

func TestALineThatFunctionsShareIsOneRow(t *testing.T) {
	p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), "Debian")
	got := p.profile("--", python, "plant.py", "shared", "0.5")
	var rows []float64
	for _, row := range got.rows("hot_lines") {
		if row["line"] == plantedLine("shared") {
			rows = append(rows, row["self"].(float64))
		}
	}
	generator := p.stacksOf(got).weightOf(`<genexpr>$`)
	if len(rows) != 1 || rows[0] <= generator {
		t.Errorf("got the rows %v, and %v in the generator alone", rows, generator)
	}
}

func TestAPythonIsFoundUnderAnyName(t *testing.T) {
	p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), "Debian")
	p.do(exec.Command("cp", python, filepath.Join(p.dir, "server")))
	stacks := p.stacksOf(p.profile("--", "./server", "plant.py", "split", "0.3"))
	if stacks.weightOf(`^<module>[^;]*;split;three$`) == 0 || stacks.weightOf(`_PyEval|;three;server`) > 0 {
		t.Errorf("got %v", stacks)
	}
}

func TestAnUnknownPythonKeepsItsNativeFrames(t *testing.T) {
	p, python := newPythonPlot(t, testenv.Program(t, "perfrig"), "3.8")
	got := p.profile("--", python, "plant.py", "split", "0.1")
	message := got.finding("interpreter_unread")
	if !strings.HasPrefix(message, "Python 3.8 ") || !got.hasRow("functions_by_self", "function", "^_PyEval_EvalFrame") {
		t.Errorf("got %q and %v", message, got.rows("functions_by_self"))
	}
}
