package remote

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAHostNameIsNeverAnOption(t *testing.T) {
	for given, host := range map[string]string{
		"ssh:npu1": "npu1", "ssh:me@npu-1.lab": "me@npu-1.lab", "ssh://me@npu:22": "me@npu:22", "ssh:local": "ssh:local", "slurm:a,b": "a,b",
		"ssh:-v": "", "ssh:me@-v": "", "ssh://-v": "", "ssh:a b": "", "ssh:a;b": "", "ssh:a\n": "", "ssh:": "", "npu1": "", "slurm:-p": "",
	} {
		targets, err := ParseTargets([]string{given})
		if (err != nil) != (host == "") || err == nil && targets[0].Host() != host {
			t.Errorf("%q gives %v and %v, want %q", given, targets, err, host)
		}
	}
}

// ssh may put any part of a destination into a command line or a ProxyCommand.
func checkTarget(t interface{ Fatalf(string, ...any) }, given string) {
	targets, err := ParseTargets([]string{given})
	if err != nil {
		return
	}
	again, err := ParseTargets([]string{targets[0].String()})
	if name := targets[0].Name; strings.ContainsAny(name, " \t\n'\"`$;&|<>()\\") || name[0] == '-' || strings.Contains(name, "@-") {
		t.Fatalf("%q was taken as %q", given, name)
	} else if err != nil || again[0] != targets[0] {
		t.Fatalf("%q is stored as %q, which reads as %v, %v", given, targets[0], again, err)
	}
}

func TestATargetIsPlainAndSurvivesBeingStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkTarget(t, rapid.StringMatching(`(ssh|slurm):(//)?[-a1@:/ ;$,]{1,5}`).Draw(t, "on"))
	})
}

func FuzzTarget(f *testing.F) {
	f.Add("ssh://user@host:22")
	f.Add("slurm:a,b")
	f.Fuzz(func(t *testing.T, given string) { checkTarget(t, given) })
}
