package topdown

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/capture/internal/probetest"
	"github.com/perfrig/perfrig/internal/guest"
	"github.com/perfrig/perfrig/internal/metrics"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

// TestMain lets the test binary be a steady workload: spin ITERATIONS.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "spin" {
		iterations, _ := strconv.Atoi(os.Args[2])
		state := uint64(1)
		for range iterations {
			state = state*6364136223846793005 + 1
		}
		if state == 0 { // keeps the loop from being optimised away
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func spin(t *testing.T, iterations string) []string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return []string{self, "spin", iterations}
}

func record(t *testing.T, options probe.Options, command []string) (record metrics.Record) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(probetest.Run(t, Kind(), options, command...).Folder, rundir.CapturedDir, metrics.RecordFile))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func TestAgreesWithPerfOrSaysWhyNot(t *testing.T) {
	command := spin(t, "300000000")
	if len(perfevent.Local().Cores()) == 0 {
		if got := record(t, nil, spin(t, "1")); len(got.Unavailable) != 1 || !strings.Contains(got.Unavailable[0].Reason, "no hardware counters") {
			t.Errorf("without a PMU: %+v", got)
		}
		return
	}
	// Work on a core's other thread moves the shares between two runs. A wrong formula differs every time.
	var differences []string
	for range 10 {
		if differences = differencesFromPerf(t, command); len(differences) == 0 {
			return
		}
	}
	t.Error(strings.Join(differences, "\n"))
}

func differencesFromPerf(t *testing.T, command []string) (differences []string) {
	var output []byte
	for _, group := range []string{"TopdownL1", "PipelineL1"} { // the second is AMD's name
		perf := exec.Command(testenv.Program(t, "perf"), append([]string{"stat", "-M", group, "--"}, command...)...)
		perf.Env = append(os.Environ(), "LC_ALL=C")
		if output, _ = perf.CombinedOutput(); !strings.Contains(string(output), "Cannot find metric") {
			break
		}
	}
	got := record(t, probe.Options{"level": 1}, command)
	if len(got.Cores) != 1 {
		if len(got.Cores)+len(got.Unavailable) == 0 {
			t.Fatal("nothing was planned, and no reason given")
		}
		return nil
	}
	core := got.Cores[0]
	if len(core.Scaled()) == 0 {
		if len(core.Unavailable)+len(core.Groups) == 0 {
			t.Fatalf("nothing was counted, and no reason given: %+v", core)
		}
		return nil
	}
	for _, value := range core.Model.Evaluate(core.Scaled()) {
		if printed := regexp.MustCompile(`([\d.]+) %\w* +(?:tma_)?` + value.Name + `\b`).FindSubmatch(output); printed != nil {
			if want, _ := strconv.ParseFloat(string(printed[1]), 64); math.Abs(value.Value-want) > 10 {
				differences = append(differences, fmt.Sprintf("%s is %.1f, and perf says %.1f", value.Name, value.Value, want))
			}
		}
	}
	return differences
}

// manyCounters writes a vendor file of three metrics that each need five counters
// of instructions. The guest runs one instruction in a cycle, so each is 100%.
func manyCounters(t *testing.T) string {
	var entries []map[string]string
	for _, name := range []string{"a", "b", "c"} {
		var events []string
		for i := range 5 {
			events = append(events, fmt.Sprint("I_", name, i))
			entries = append(entries, map[string]string{"EventName": events[i], "EventCode": "0x08"})
		}
		entries = append(entries, map[string]string{
			"MetricName": name, "MetricExpr": "(" + strings.Join(events, " + ") + ") / (5 * CPU_CYCLES)", "ScaleUnit": "100%",
		})
	}
	data, _ := json.Marshal(entries)
	path := filepath.Join(t.TempDir(), "vendor.json")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnARealPMU(t *testing.T) {
	if !guest.Enter(t, guest.Machine{Arch: "arm64", QEMU: guest.ExactCounts()}) {
		return
	}
	file, command := manyCounters(t), spin(t, "40000000")
	if core := record(t, nil, spin(t, "1")).Cores[0]; !strings.Contains(fmt.Sprint(core.Unavailable), "no events that count pipeline slots") {
		t.Errorf("Neoverse N1: %+v", core)
	}
	spread := record(t, probe.Options{"files": file, "metrics": "*", "spread": true}, command).Cores[0]
	if spread.Planned != 3 || len(spread.Groups) != 1 || spread.Groups[0].Running != spread.Groups[0].Enabled {
		t.Fatalf("a spread execution counts one group all the time: %+v", spread)
	}
	shared := record(t, probe.Options{"files": file, "metrics": "*"}, command).Cores[0]
	if len(shared.Groups) != 3 {
		t.Fatalf("%+v", shared)
	}
	for i, counts := range shared.Scaled() {
		share := float64(shared.Groups[i].Running) / float64(shared.Groups[i].Enabled)
		if off := counts["cycles"]/spread.Scaled()[0]["cycles"] - 1; share < 0.2 || share > 0.5 || math.Abs(off) > 0.1 {
			t.Errorf("group %d ran for %.2f of the time, and its scaled cycles are off by %.2f", i, share, off)
		}
	}
	for _, value := range shared.Model.Evaluate(shared.Scaled()) {
		if !value.Usable() || value.Split || math.Abs(value.Value-100) > 1 {
			t.Errorf("%+v, want 100", value)
		}
	}
}

func TestTheNextExecutionOfASeriesFindsThePrevious(t *testing.T) {
	dir := t.TempDir()
	for folder, part := range map[string]int{"9998-a": 1, "10000-a": 2, "10001-b-a": 3} {
		path := filepath.Join(dir, folder, rundir.CapturedDir, metrics.RecordFile)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, fmt.Appendf(nil, `{"cores":[{"part":%d}]}`, part), 0o666) != nil {
			t.Fatal(path)
		}
	}
	if got := recordBefore(filepath.Join(dir, "10002-a")); len(got.Cores) != 1 || got.Cores[0].Part != 2 {
		t.Errorf("got %+v, want that of 10000-a", got)
	}
}
