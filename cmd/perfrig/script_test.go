package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"perfrig": main})
}

// TestScripts runs the terminal sessions under testdata/script. Beside the
// usual commands, they have:
//
//	needs WHAT…            skip unless these programs, or "samples" ($SAMPLES), are there
//	exits STATUS CMD ARG…  run a command that must end with this status
//	metric NAME LOW [HIGH] the JSON report on stdout has this metric, with this value or in this range
func TestScripts(t *testing.T) {
	type testKey struct{}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("SAMPLES", os.Getenv("PERFRIG_SAMPLES"))
			frozen, err := filepath.Abs("testdata/frozen")
			env.Setenv("FROZEN", frozen)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  exits,
			"metric": metric,
			"needs": func(ts *testscript.TestScript, _ bool, args []string) {
				needs(scriptTest{t, ts.Value(testKey{}).(testscript.T)}, args)
			},
		},
	})
}

// scriptTest sends skips and failures to one script rather than to all.
type scriptTest struct {
	testing.TB
	script testscript.T
}

func (s scriptTest) Skipf(format string, args ...any)  { s.script.Skip(fmt.Sprintf(format, args...)) }
func (s scriptTest) Fatalf(format string, args ...any) { s.script.Fatal(fmt.Sprintf(format, args...)) }

func needs(t testing.TB, what []string) {
	for _, name := range what {
		if name == "samples" {
			testenv.Samples(t)
		} else {
			testenv.Program(t, name)
		}
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

func metric(ts *testscript.TestScript, absent bool, args []string) {
	var r report.Report
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &r))
	var values []float64
	for _, section := range r.Sections {
		for _, m := range section.Metrics {
			if m.Name == args[0] {
				values = append(values, m.Value)
			}
		}
	}
	if absent {
		if len(values) > 0 {
			ts.Fatalf("%s is %v, want it absent", args[0], values)
		}
		return
	}
	low, err := strconv.ParseFloat(args[1], 64)
	ts.Check(err)
	high, err := strconv.ParseFloat(args[len(args)-1], 64)
	ts.Check(err)
	if !slices.ContainsFunc(values, func(v float64) bool { return low <= v && v <= high }) {
		ts.Fatalf("%s is %v, want one from %v to %v", args[0], values, low, high)
	}
}
