package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
)

func TestOverSSH(t *testing.T) {
	t.Parallel()
	s := startSSH(t)
	for name, test := range map[string]func(*testing.T, *site){
		"hosts side by side resolve the recipe for themselves": sideBySide,
		"workloads are shared out whole":                       sharedOut,
		"arguments arrive unchanged":                           argumentsArrive,
		"a host that refuses leaves no run":                    refusals,
		"what stays behind is named":                           staysBehind,
		"host commands":                                        hostCommands,
		"a lost host is restored and resumed":                  lostHosts,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func sideBySide(t *testing.T, s *site) {
	d := s.desk(t, `
params: {place: {from: printenv WHERE}}
send: [tools, "*.txt"]
dir: tools
build: cp ../data.txt built
command: [./say, "{{place}}", "{{env.WHERE}}", "{{out}}"]
collect: [made]
variants: {old: {}, new: {}}
runs: 2`)
	writeFiles(t, d.dir, map[string]string{
		"data.txt": "sent", "tools/say": "#!/bin/sh\necho $1 $2 $(cat built) | tee made >$3/said; ln -s /etc $3/link; test ! -e ../recipe.yaml",
	})
	d.wantIn(d.perfrig(0, "run", "recipe.yaml", "--on", "ssh:a", "--on", "ssh:b", "--out", "run"), "Host by host", "Host a: ", "Host b: ", "a and b are one machine")
	d.wantSucceeded(map[string]int{"recipe@a": 4, "recipe@b": 4})
	run := d.run()
	for _, e := range run.Executions {
		for _, name := range []string{"out/said", "collected/made"} {
			if got, want := contentOf(run.Dir, e.Folder+"/"+name), e.Host+" "+e.Host+" sent\n"; got != want {
				t.Errorf("%s/%s holds %q, want %q", e.Folder, name, got, want)
			}
		}
		if _, err := os.Lstat(filepath.Join(run.Dir, e.Folder, "out/link")); err == nil {
			t.Error("a link came back")
		}
	}
	for i, name := range []string{"a", "b"} {
		if host := run.Hosts[i]; host.Name != name || host.Fingerprint[rundir.FactKernel] == "" || *host.RecordedEnv["WHERE"] != name {
			t.Errorf("host %d is %+v", i, host)
		}
	}
	d.wantIn(d.perfrig(0, "analyze", "run", "--table", "hosts", "--format", "csv"), "old,a,2,", "old,b,2,", "new,a,2,", "new,b,2,")
	d.wantIn(d.perfrig(0, "run", "run", "--dry-run"), "on ssh:b", "./say b b")
}

func sharedOut(t *testing.T, s *site) {
	d := s.desk(t, "{name: w, command: [echo, '{{n}}'], matrix: {n: [1, 2, 3]}, variants: {x: {}, y: {}}, runs: 2}")
	output := d.perfrig(1, "run", "recipe.yaml", "--on", "ssh:a", "--on", "ssh:stranger", "--share", "--out", "run")
	d.wantIn(output, "Missing from ssh:stranger: w n=2", "Host key verification failed")
	d.wantSucceeded(map[string]int{"w n=1@a": 4, "w n=3@a": 4})
	d.perfrig(0, "run", "run", "--resume", "--on", "ssh:b")
	d.wantSucceeded(map[string]int{"w n=1@a": 4, "w n=2@b": 4, "w n=3@a": 4})
}

func argumentsArrive(t *testing.T, s *site) {
	d := s.desk(t, "capture: []")
	words := []string{"two  words", `it's "so"`, "$HOME;`id`\\", "", "*", "line\nbreak", "ü"}
	output := d.perfrig(0, append([]string{"run", "recipe.yaml", "--on", "ssh:a", "--", "printf", "<%s>"}, words...)...)
	d.wantIn(output, "<"+strings.Join(words, "><")+">")
	writeFiles(t, d.dir, map[string]string{"my app": "#!/bin/sh\n"})
	d.wantIn(d.perfrig(0, "bench", "--on", "ssh:a", "--send", "my app", "--runs", "2", "'./my app' 1", "'./my app' 2"), "wall")
	d.perfrig(0, "profile", "--on", "ssh:a", "--", "sh", "-c", "test $WHERE = a")
}

func refusals(t *testing.T, s *site) {
	d := s.desk(t, "command: ./only-here")
	writeFiles(t, d.dir, map[string]string{"only-here": "#!/bin/sh\n"})
	d.wantIn(d.perfrig(2, "run", "recipe.yaml", "--on", "ssh:a", "--out", "run"), "perfrig: a: ", "add --send only-here")
	if _, err := os.Stat(filepath.Join(d.dir, "run")); err == nil {
		t.Error("a run was left")
	}
}

func staysBehind(t *testing.T, s *site) {
	d := s.desk(t, "{command: cat twice.txt, capture: [], runs: 1}")
	writeFiles(t, d.dir, map[string]string{"twice.txt": "new", "once.txt": "new"})
	writeFiles(t, s.dir, map[string]string{"home/twice.txt": "old", "there/twice.txt": "old"})
	writeFiles(t, d.dir, map[string]string{"there.yaml": "{command: cat twice.txt, capture: [], runs: 1, dir: " + s.dir + "/there}"})
	for script, want := range map[string]string{
		"perfrig run recipe.yaml $ON":                                     "file_not_sent",
		"perfrig run recipe.yaml $ON --send twice.txt":                    "",
		"perfrig run there.yaml $ON":                                      "",
		"perfrig run recipe.yaml $ON --send twice.txt -- cat once.txt":    "file_not_sent",
		"perfrig run recipe.yaml $ON --send twice.txt <once.txt":          "input_unused",
		"{ read -r word; perfrig run there.yaml $ON; } <once.txt":         "",
		"mkfifo pipe; { echo a >&0; perfrig run there.yaml $ON; } <>pipe": "input_unused",
	} {
		cmd := s.command("sh", "-c", `ON="--on ssh:a --format json"; `+script)
		cmd.Dir = d.dir
		output, _ := cmd.CombinedOutput()
		d.wantIn(string(output), `"sections"`)
		for _, code := range []string{"file_not_sent", "input_unused", "same_machine"} {
			if strings.Contains(string(output), code) != (code == want) {
				t.Errorf("%s: want %q alone, but for %s it gives:\n%s", script, want, code, output)
			}
		}
	}
}

func hostCommands(t *testing.T, s *site) {
	d, tree := s.desk(t, ""), hosttest.Tree(t, hosttest.Workstation())
	before := hosttest.Read(tree)
	d.wantIn(d.perfrig(0, "host", "show", "--on", "ssh:a", "--on", "ssh:b", "--format", "json"), `"host": "a"`, `"host": "b"`)
	d.wantIn(d.perfrig(2, "host", "check", "--on", "ssh:a", "--on", "ssh:stranger"), "Host a: ", "ssh:stranger: ")
	d.wantIn(d.perfrig(0, "host", "check", "--on", "ssh:a", "--on", "ssh:b", "--root", tree), "setup smt=off --root "+tree+" --on ssh:a --on ssh:b\n")
	d.wantIn(d.perfrig(0, "host", "setup", "smt=off", "--on", "ssh:a", "--root", tree), "perfrig host restore --on ssh:a ")
	if got := contentOf(tree, "sys/devices/system/cpu/smt/control"); got != "off\n" {
		t.Errorf("SMT is %q", got)
	}
	d.wantIn(d.perfrig(0, "host", "restore", "--on", "ssh:a", "--root", tree), "restored")
	if changes := before.Changes(tree); len(changes) > 0 {
		t.Error(changes)
	}
}

// In the second round of its second workload, host b hangs once. Only b is tuned.
const hangsOnB = `
name: w
capture: []
matrix: {n: [1, 2]}
runs: 2
params: {smt: {from: "test $WHERE = b && echo off || echo keep"}}
host: {smt: "{{smt}}"}
command: |
  echo $WHERE{{n}} >>{{desk}}/ran
  [ $WHERE{{n}} = b2 ] && [ $(grep -c b2 {{desk}}/ran) = 2 ] || exit 0
  trap "" HUP
  echo $$ $CLIENT $(cut -d" " -f4 /proc/$PPID/stat) >{{desk}}/pids
  exec sleep 600`

func lostHosts(t *testing.T, s *site) {
	type pids struct{ near, client, far int }
	for name, fault := range map[string]struct {
		cause  func(pids) error
		status int
	}{
		"Ctrl-C":                 {func(p pids) error { return syscall.Kill(-p.near, syscall.SIGINT) }, exitInterrupted},
		"a dropped connection":   {func(p pids) error { return syscall.Kill(p.client, syscall.SIGKILL) }, exitFailed},
		"SIGHUP on the far side": {func(p pids) error { return syscall.Kill(p.far, syscall.SIGHUP) }, exitFailed},
		"SIGTERM there":          {func(p pids) error { return syscall.Kill(p.far, syscall.SIGTERM) }, exitFailed},
		"kill -9 there":          {func(p pids) error { return syscall.Kill(p.far, syscall.SIGKILL) }, exitFailed},
		"kill -9 here":           {func(p pids) error { return syscall.Kill(p.near, syscall.SIGKILL) }, -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, tree := s.desk(t, hangsOnB), hosttest.Tree(t, hosttest.Workstation())
			before := hosttest.Read(tree)
			var p pids
			var workload int
			var wait func(int) string
			p.near, wait = d.start("run", "recipe.yaml", "--on", "ssh:a", "--on", "ssh:b", "--root", tree, "--out", "run")
			d.numbersIn("pids", &workload, &p.client, &p.far)
			eventually(t, "three parts stored", func() bool { return strings.Count(contentOf(d.dir, "run/run.json"), `"done": true`) == 3 })
			if len(before.Changes(tree)) == 0 {
				t.Error("the host is not tuned")
			}
			if err := fault.cause(p); err != nil {
				t.Fatal(err)
			}
			wait(fault.status)
			awaitEnd(t, workload)
			eventually(t, "the host come back", func() bool { return len(before.Changes(tree)) == 0 })
			d.wantIn(d.perfrig(0, "analyze", "run"), "Missing from ssh:b: w n=2.\n")

			_ = os.Remove(filepath.Join(d.dir, "ran"))
			writeFiles(t, d.dir, map[string]string{"ran": "b2\nb2\n"})
			if output := d.perfrig(0, "run", "run", "--resume"); strings.Contains(output, "Missing from") {
				t.Error(output)
			}
			d.wantSucceeded(map[string]int{"w n=1@a": 2, "w n=2@a": 2, "w n=1@b": 2, "w n=2@b": 2})
			if ran := contentOf(d.dir, "ran"); ran != "b2\nb2\nb2\nb2\n" || len(d.run().Executions) != 8 {
				t.Errorf("ran %q, and stored %d", ran, len(d.run().Executions))
			}
		})
	}
}
