package tuner

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/hostsetup/internal/journal"
	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
)

func setUp(t testing.TB, root, knobs string) {
	t.Helper()
	h := open(t, root)
	_, err := h.Apply(ask(knobs))
	if err := errors.Join(err, h.Keep(), h.Close()); err != nil {
		t.Fatal(err)
	}
}

func restore(t testing.TB, root string) {
	t.Helper()
	h := open(t, root)
	_, err := h.Restore(false)
	if err := errors.Join(err, h.Close()); err != nil {
		t.Fatal(err)
	}
}

func expectUnchanged(t testing.TB, before hosttest.Content, root string) {
	t.Helper()
	if changes := before.Changes(root); len(changes) > 0 {
		t.Fatalf("the tree is not as it was:\n%s", strings.Join(changes, "\n"))
	}
}

func expectError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func workstation(t testing.TB) (root string, before hosttest.Content) {
	root = hosttest.Tree(t, hosttest.Workstation())
	return root, hosttest.Read(root)
}

func valueAt(root, path string) string { return topology.Word(os.DirFS(root), path) }

// kernel gives a copied tree the ways of a real one, which plain files lack:
// writes that are refused in the wrong order, and writes with side effects.
type kernel struct {
	tree.Settings
	writes int
	// refused is a path that takes no write.
	refused string
	// fault, if it returns true, stands in for the write with that number, from 1.
	fault func(number int, write func() error) (bool, error)
}

func (k *kernel) get(path string) string {
	value, _ := k.Get(path)
	return value
}

func (k *kernel) Set(file, value string) error {
	if k.writes++; k.fault != nil {
		if handled, err := k.fault(k.writes, func() error { return k.write(file, value) }); handled {
			return err
		}
	}
	return k.write(file, value)
}

func (k *kernel) write(file, value string) error {
	dir, name := path.Split(file)
	number := func(text string) (n int) { _, _ = fmt.Sscan(text, &n); return n }
	switch {
	case file == k.refused, strings.Contains(dir, "policy") && k.get(cpuDir+"cpu"+dir[len(dir)-2:]+"online") == "0":
		return syscall.EBUSY
	case name == "energy_performance_preference" && value != "performance" && k.get(dir+"scaling_governor") == "performance":
		return syscall.EBUSY
	case name == "online" && value == "1" && k.get(tree.SMTControl) == "off" && !strings.HasSuffix(dir, "cpu1/"):
		return syscall.EPERM
	case strings.Contains(name, "min_freq") && number(value) > number(k.get(dir+strings.Replace(name, "min", "max", 1))),
		strings.Contains(name, "max_freq") && number(value) < number(k.get(dir+strings.Replace(name, "max", "min", 1))):
		return syscall.EINVAL
	}
	effects := map[string]string{file: value}
	switch {
	case name == "scaling_governor" && value == "performance":
		effects[dir+"energy_performance_preference"] = "performance"
	case file == tree.SMTControl:
		online := map[string]string{"on": "1", "off": "0"}[value]
		effects[cpuDir+"cpu2/online"], effects[cpuDir+"cpu3/online"] = online, online
	}
	if effects[cpuDir+"cpu3/online"] == "0" && k.get("proc/irq/24/smp_affinity_list") == "3" {
		effects["proc/irq/24/smp_affinity_list"] = "0-1"
	}
	var err error
	for file, value := range effects {
		err = errors.Join(err, k.Settings.Set(file, value))
	}
	return err
}

func openKernel(t testing.TB, root string) (*Host, *kernel) {
	h := open(t, root)
	k := &kernel{Settings: h.tree}
	h.settings = k
	return h, k
}

func anyKnobs() *rapid.Generator[string] {
	choices := strings.Fields(`preset=stable smt=off smt=on other_sockets=off turbo=off turbo=on governor=performance governor=powersave
		energy_preference=performance energy_preference=power frequency=fixed frequency=900MHz frequency=1.7GHz uncore=fixed uncore=1GHz
		idle=off idle=shallow prefetchers=off aslr=off aslr=on thp=never thp=madvise numa_balancing=off nmi_watchdog=off perf_access=all
		shield=1 shield=1,3 irq_affinity=0 swap=off run`)
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(choices), 1, 7), func(words []string) string { return strings.Join(words, " ") })
}

func TestAnyKnobsAndAFailureAtAnyWriteLeaveTheTreeAsItWas(t *testing.T) {
	t.Parallel()
	root, original := workstation(t)
	rapid.Check(t, func(r *rapid.T) {
		// Some setups stand already, so that the failure also meets earlier layers.
		for _, knobs := range rapid.SliceOfN(anyKnobs(), 0, 2).Draw(r, "setups") {
			h, _ := openKernel(t, root)
			_, _ = h.Apply(ask(knobs))
			if err := errors.Join(h.Keep(), h.Close()); err != nil {
				r.Fatal(err)
			}
		}
		before := hosttest.Read(root)
		h, k := openKernel(t, root)
		at, how := rapid.IntRange(1, 30).Draw(r, "write"), rapid.SampledFrom([]string{"refused", "ignored", "made, yet failed"}).Draw(r, "how")
		k.fault = func(number int, write func() error) (bool, error) {
			if number == at && how == "made, yet failed" {
				_ = write()
			}
			return number == at, map[bool]error{false: syscall.EIO}[how == "ignored"]
		}
		_, failure := h.Apply(ask(anyKnobs().Draw(r, "knobs")))
		if failure == nil && slices.ContainsFunc(h.Recheck(), func(o Outcome) bool { return o.Undone != "" }) {
			r.Errorf("it succeeded, yet does not hold: %v", h.Recheck())
		}
		if err, changes := h.Close(), before.Changes(root); err != nil || len(changes) > 0 {
			r.Errorf("after %v: %v\n%s", failure, err, strings.Join(changes, "\n"))
		}
		h, _ = openKernel(t, root)
		_, err := h.Restore(false)
		if err, changes := errors.Join(err, h.Close()), original.Changes(root); err != nil || len(changes) > 0 {
			r.Fatalf("after restore: %v\n%s", err, strings.Join(changes, "\n"))
		}
	})
}

func TestEachWriteIsJournalledFirstAndAFailureRollsBack(t *testing.T) {
	t.Parallel()
	root, before := workstation(t)
	for at := 1; ; at++ {
		h, k := openKernel(t, root)
		k.fault = func(number int, _ func() error) (bool, error) {
			if valueAt(root, journal.File) == "" {
				t.Errorf("write %d came before the journal", number)
			}
			return number == at, syscall.EIO
		}
		_, err := h.Apply(ask("smt=off frequency=fixed prefetchers=off thp=off shield=1"))
		reached := k.writes >= at
		if reached {
			expectError(t, err, "input/output error; every change was rolled back")
		}
		if err := h.Close(); err != nil {
			t.Fatal(err)
		}
		expectUnchanged(t, before, root)
		if !reached {
			if err != nil || at < 15 {
				t.Fatalf("with no fault, after %d writes: %v", at-1, err)
			}
			return
		}
	}
}

func TestSetupsAndRunsNest(t *testing.T) {
	root, original := workstation(t)
	const limit = cpuDir + "cpufreq/policy1/scaling_max_freq"
	setUp(t, root, "frequency=1GHz")
	setUp(t, root, "frequency=fixed smt=off")
	inSetup := hosttest.Read(root)

	run := open(t, root)
	if _, err := run.Apply(ask("run frequency=900MHz")); err != nil || valueAt(root, limit) != "900000" {
		t.Fatalf("in the run: %v, limit %s", err, valueAt(root, limit))
	}
	_, err := open(t, root).Apply(ask("run turbo=off")) // it holds, but only for now
	expectError(t, err, "another perfrig")
	_, err = open(t, root).Restore(false)
	expectError(t, err, "another perfrig")
	if _, other := open(t, root).Standing(); other != os.Getpid() {
		t.Errorf("the other run is %d", other)
	}
	if err := run.Close(); err != nil {
		t.Fatal(err)
	}
	expectUnchanged(t, inSetup, root)

	pending, _ := open(t, root).Restore(true)
	if !slices.Contains(pending, Write{"frequency", filepath.Join(root, limit), "2000000", "1500000"}) {
		t.Errorf("restore would write %v", pending)
	}
	expectUnchanged(t, inSetup, root)
	restore(t, root)
	expectUnchanged(t, original, root)
}

func TestAFailedRestoreIsLoudAndCanBeRetried(t *testing.T) {
	root, before := workstation(t)
	setUp(t, root, "aslr=off")
	setUp(t, root, "aslr=on nmi_watchdog=off")
	h, k := openKernel(t, root)
	k.fault = func(int, func() error) (bool, error) {
		return valueAt(root, "proc/sys/kernel/nmi_watchdog") == "0" && k.writes <= 6, syscall.EPERM
	}
	_, err := h.Restore(false)
	expectError(t, errors.Join(err, h.Close()), "NOT RESTORED: 1 setting could not be put back\n  "+root+"/proc/sys/kernel/nmi_watchdog should be 1: operation not permitted")
	if got := valueAt(root, "proc/sys/kernel/randomize_va_space"); got != "1" {
		t.Errorf("it did not go on past the error: ASLR is %s", got)
	}
	restore(t, root)
	expectUnchanged(t, before, root)
}

func TestAKnobThatWasUndoneIsSeenWithItsSuspects(t *testing.T) {
	root, _ := workstation(t)
	setUp(t, root, "numa_balancing=off")
	h := open(t, root)
	if _, err := h.Apply(ask("run governor=performance turbo=off")); err != nil {
		t.Fatal(err)
	}
	hosttest.Write(t, root, map[string]string{
		cpuDir + "cpufreq/policy2/scaling_governor": "powersave", "proc/sys/kernel/numa_balancing": "1", "proc/77/comm": "tuned",
	})
	standing, _ := h.Standing()
	got := strings.ReplaceAll(fmt.Sprint(h.Recheck(), standing), root, "")
	want := `[{turbo off off  } {governor performance performance  /sys/devices/system/cpu/cpufreq/policy2/scaling_governor reads "powersave", not "performance"; running: tuned}]` +
		` [{numa_balancing off off  /proc/sys/kernel/numa_balancing reads "1", not "0"; running: tuned}]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCpusetsOfCgroupVersion1GetTheirCPUsBack(t *testing.T) {
	root, _ := workstation(t)
	const cpuset = "sys/fs/cgroup/cpuset/docker/a1/cpuset.cpus"
	hosttest.Write(t, root, map[string]string{cpuset: "0-3"})
	before := hosttest.Read(root)
	setUp(t, root, "smt=off")
	hosttest.Write(t, root, map[string]string{cpuset: "0-1"}) // as the kernel does, for good
	restore(t, root)
	expectUnchanged(t, before, root)
}

func TestALimitThatTurboHidIsNotLostAndAPassingCapIsNotKept(t *testing.T) {
	root, _ := workstation(t)
	const hidden, capped = cpuDir + "cpufreq/policy0/scaling_max_freq", cpuDir + "cpufreq/policy3/scaling_max_freq"
	setUp(t, root, "turbo=off")
	hosttest.Write(t, root, map[string]string{hidden: "2000000", capped: "2000000"}) // the base, now that turbo is off and the cap gone
	setUp(t, root, "frequency=1GHz")
	restore(t, root)
	if got := valueAt(root, hidden) + " " + valueAt(root, capped); got != "4000000 2000000" {
		t.Errorf("the limits are %s", got)
	}
}

func TestARetryPutsBackWhatItsOwnWritesDisturb(t *testing.T) {
	for name, setups := range map[string][]string{"one setup": {"smt=off"}, "two": {"smt=off", "turbo=off other_sockets=off"}} {
		root, _ := workstation(t)
		// CPU 3 was taken offline by hand. Switching SMT on brings it up.
		hosttest.Write(t, root, map[string]string{cpuDir + "cpu3/online": "0", "proc/irq/24/smp_affinity_list": "1"})
		before := hosttest.Read(root)
		for _, knobs := range setups {
			h, _ := openKernel(t, root)
			_, err := h.Apply(ask(knobs))
			if err := errors.Join(err, h.Keep(), h.Close()); err != nil {
				t.Fatal(err)
			}
		}
		h, k := openKernel(t, root)
		k.refused = tree.SMTControl
		_, err := h.Restore(false)
		expectError(t, errors.Join(err, h.Close()), "smt/control should be on: device or resource busy")

		h, _ = openKernel(t, root)
		_, err = h.Restore(false)
		if err, changes := errors.Join(err, h.Close()), before.Changes(root); err != nil || len(changes) > 0 {
			t.Errorf("%s: after the retry: %v\n%s", name, err, strings.Join(changes, "\n"))
		}
	}
}

func TestSMTCannotBeSwitchedOnWithoutASwitch(t *testing.T) {
	root, _ := workstation(t)
	hosttest.Write(t, root, map[string]string{tree.SMTControl: "notimplemented"})
	setUp(t, root, "smt=off")
	_, err := open(t, root).Plan(ask("smt=on"))
	expectError(t, err, "no SMT switch, and CPUs 2-3 are offline; host restore")
}
