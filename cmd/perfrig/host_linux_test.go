package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
)

// Every test here tunes a made-up tree, which the workload finds in $TREE.
func runOnTree(t *testing.T, recipe string) (cmd *exec.Cmd, tree string, before hosttest.Content) {
	tree = hosttest.Tree(t, hosttest.Workstation())
	return perfrigWith(t, "capture: []\n"+recipe, "--root", tree, "--env", "TREE="+tree), tree, hosttest.Read(tree)
}

func TestTheHostComesBackHoweverARunEnds(t *testing.T) {
	send := func(signal syscall.Signal) func(*exec.Cmd, *os.File) {
		return func(cmd *exec.Cmd, _ *os.File) { _ = syscall.Kill(-cmd.Process.Pid, signal) }
	}
	for name, end := range map[string]func(*exec.Cmd, *os.File){
		"the workload fails": func(cmd *exec.Cmd, _ *os.File) { _ = os.Remove(filepath.Join(cmd.Dir, "started")) },
		"Ctrl-C":             func(_ *exec.Cmd, terminal *os.File) { _, _ = terminal.WriteString("\x03") },
		"a closed terminal":  func(_ *exec.Cmd, terminal *os.File) { _ = terminal.Close() },
		"a crash":            send(syscall.SIGABRT),
		"kill -9":            send(syscall.SIGKILL),
	} {
		t.Run(name, func(t *testing.T) {
			cmd, tree, before := runOnTree(t, "host: stable\ncommand: echo >started; while [ -e started ]; do sleep 0.05; done; false")
			terminal := startOnTerminal(t, cmd)
			eventually(t, "the workload start", func() bool { return contentOf(cmd.Dir, "started") != "" })
			if got := contentOf(tree, "sys/devices/system/cpu/smt/control"); got != "off\n" {
				t.Fatalf("during the run SMT is %q", got)
			}
			end(cmd, terminal)
			if err := cmd.Wait(); err == nil {
				t.Error("perfrig succeeded")
			}
			eventually(t, "the host come back", func() bool { return len(before.Changes(tree)) == 0 })
		})
	}
}

// startOnTerminal sends the output elsewhere, so that nothing needs to read the terminal.
func startOnTerminal(t *testing.T, cmd *exec.Cmd) *os.File {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	cmd.Stdout, cmd.Stderr = null, null
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	return terminal
}

func TestTheNextPerfrigRestoresWhenTheGuardianDiedToo(t *testing.T) {
	cmd, tree, before := runOnTree(t, "host: {turbo: off}\ncommand: echo >started; sleep 600")
	startOnTerminal(t, cmd)
	eventually(t, "the workload start", func() bool { return contentOf(cmd.Dir, "started") != "" })
	var journal struct {
		Layers []struct{ Owners []struct{ PID int } }
	}
	if err := json.Unmarshal([]byte(contentOf(tree, "run/perfrig/journal.json")), &journal); err != nil {
		t.Fatal(err)
	}
	_ = syscall.Kill(journal.Layers[0].Owners[1].PID, syscall.SIGKILL)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	output, err := exec.Command("perfrig", "host", "show", "--root", tree).CombinedOutput()
	if changes := before.Changes(tree); err != nil || len(changes) > 0 || !strings.Contains(string(output), "restored 1 host setting") {
		t.Errorf("%v, changes %v:\n%s", err, changes, output)
	}
}

func TestEachVariantGetsItsKnobsAndOneThatIsUndoneIsAFinding(t *testing.T) {
	cmd, tree, before := runOnTree(t, `
command: |
  cat $TREE/sys/devices/system/cpu/smt/control >>seen
  echo 1 >$TREE/proc/sys/kernel/numa_balancing
host: {numa_balancing: off, e_cores: {value: off, optional: true}}
variants: {shared: {}, alone: {host: {numa_balancing: off, smt: off}}}
runs: 2
order: fixed`)
	output, err := cmd.CombinedOutput()
	seen := contentOf(cmd.Dir, "seen")
	if changes := before.Changes(tree); err != nil || len(changes) > 0 || strings.Count(seen, "on") != 2 || strings.Count(seen, "off") != 2 {
		t.Fatalf("%v, changes %v, SMT was %q:\n%s", err, changes, seen, output)
	}
	if report := contentOf(cmd.Dir, "run/report.json"); !strings.Contains(report, "numa_balancing=off did not hold") {
		t.Errorf("no finding in:\n%s", output)
	}
	manifest, err := rundir.ReadManifest(filepath.Join(cmd.Dir, "run"))
	if err != nil {
		t.Fatal(err)
	}
	for fact, want := range map[string]string{
		"knob_numa_balancing": "off", "numa_balancing": "0", "knob_smt": "off for recipe / alone", "knob_e_cores": "",
	} {
		if got := manifest.Hosts[0].Fingerprint[fact]; got != want {
			t.Errorf("%s is %q, want %q", fact, got, want)
		}
	}
}
