package tuner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/hostsetup/internal/journal"
	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
)

const thp = "sys/kernel/mm/transparent_hugepage/enabled"

// frozen is a journal as format 1 wrote it: a setup, and on top a run that died.
// Every later perfrig must restore from it, so it is never edited.
func frozen(t testing.TB) string {
	text, err := os.ReadFile("testdata/journal-format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAFrozenJournalIsRecoveredAndRestored(t *testing.T) {
	root, _ := workstation(t)
	hosttest.Write(t, root, map[string]string{"run/other": ""})
	before := hosttest.Read(root)
	hosttest.Write(t, root, map[string]string{
		journal.File: frozen(t), cpuDir + "smt/control": "off", thp: "always [madvise] never", "proc/irq/24/smp_affinity_list": "0-1",
		"sys/fs/cgroup/cgroup.subtree_control": "cpu memory", "sys/fs/cgroup/perfrig/memory.swap.max": "0",
		"dev/cpu/0/msr": strings.Repeat("\x00", 0x1a4) + "\x2f" + strings.Repeat("\x00", 7),
	})
	left := hosttest.Read(root)
	if notice, err := open(t, root).Recover(true); err != nil || !strings.Contains(notice, "run: perfrig host restore --root") {
		t.Errorf("a dry run says %q, %v", notice, err)
	}
	expectUnchanged(t, left, root)

	if notice, err := open(t, root).Recover(false); err != nil || notice != "restored 5 host settings that an earlier perfrig left behind" {
		t.Errorf("recovery says %q, %v", notice, err)
	}
	if got := valueAt(root, thp) + ", " + valueAt(root, cpuDir+"smt/control"); got != "always madvise [never], off" {
		t.Errorf("the setup should stand, but the host has %s", got)
	}
	restore(t, root)
	expectUnchanged(t, before, root)
}

func TestAJournalFromAnotherBootIsDropped(t *testing.T) {
	root, _ := workstation(t)
	setUp(t, root, "thp=off")
	hosttest.Write(t, root, map[string]string{"proc/sys/kernel/random/boot_id": "second-boot", thp: "always [madvise] never"})
	if notice, err := open(t, root).Recover(false); notice != "" || err != nil {
		t.Errorf("recovery says %q, %v", notice, err)
	}
	restore(t, root)
	if got := valueAt(root, thp) + valueAt(root, journal.File); got != "always [madvise] never" {
		t.Errorf("got %s", got)
	}
}

func TestRestoreWritesOnlyKnownValuesToKnownPlacesWithinTheRoot(t *testing.T) {
	outside := hosttest.Tree(t, map[string]string{"file": "mine"})
	root, _ := workstation(t)
	hosttest.Write(t, root, map[string]string{"etc/motd": "hello", "sys/fs/cgroup/cpuset/cpuset.cpus": "0"})
	link := filepath.Join(root, "proc/sys/kernel/nmi_watchdog")
	if err := errors.Join(os.Remove(link), os.Symlink(filepath.Join(outside, "file"), link)); err != nil {
		t.Fatal(err)
	}
	for path, value := range map[string]string{
		"etc/motd": "1", "../file": "1", cpuDir + "smt/control": "forceoff", "proc/sys/kernel/nmi_watchdog": "1",
		"dev/cpu/0/msr#0x10": "0x1", "sys/fs/cgroup/cpuset/a/../cpuset.cpus": "1",
	} {
		entry := fmt.Sprintf(`{"path": %q, "before": %q}`, path, value)
		hosttest.Write(t, root, map[string]string{journal.File: `{"format": 1, "boot_id": "first-boot", "layers": [{"entries": [` + entry + `]}]}`})
		before, h := hosttest.Read(root), open(t, root)
		_, err := h.Restore(false)
		expectError(t, errors.Join(err, h.Close()), "NOT RESTORED")
		expectError(t, err, "delete that file")
		changes := slices.DeleteFunc(before.Changes(root), func(change string) bool { return strings.HasPrefix(change, journal.File) })
		if len(changes) > 0 || valueAt(outside, "file") != "mine" {
			t.Errorf("%s: changed %v, and outside is %s", path, changes, valueAt(outside, "file"))
		}
	}
}

func TestAJournalThatCannotBeTrustedStopsEveryChange(t *testing.T) {
	for _, test := range []struct {
		text, want string
		mode       os.FileMode
	}{
		{`{"format": 1, "layers": [{"entr`, "is damaged", 0o644},
		{`{"format": 2}`, "newer than this perfrig", 0o644},
		{`{"format": 1, "layers": [null]}`, "not written by perfrig", 0o644},
		{frozen(t), "can be written by others", 0o666},
	} {
		root, _ := workstation(t)
		hosttest.Write(t, root, map[string]string{journal.File: test.text})
		if err := os.Chmod(filepath.Join(root, journal.File), test.mode); err != nil {
			t.Fatal(err)
		}
		before := hosttest.Read(root)
		_, err := open(t, root).Apply(ask("smt=off"))
		expectError(t, err, test.want)
		_, err = open(t, root).Restore(false)
		expectError(t, err, filepath.Join(root, journal.File))
		expectUnchanged(t, before, root)
	}
}

func TestATestBinaryMayNotWriteTheRealHost(t *testing.T) {
	host, err := tree.Open("/")
	if err != nil {
		t.Fatal(err)
	}
	defer host.Root.Close()
	if host.Writable() == nil {
		t.Error("the real host is writable")
	}
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte(frozen(f)))
	root, _ := workstation(f)
	h := open(f, root)
	f.Fuzz(func(t *testing.T, data []byte) {
		j, err := journal.Parse(data)
		if err != nil {
			return
		}
		for _, write := range h.pending(j) {
			if !strings.HasPrefix(write.Path, root) {
				t.Errorf("it would write %s", write.Path)
			}
		}
	})
}

func TestALinkInPlaceOfTheLockIsRefusedAtOnce(t *testing.T) {
	for _, test := range []struct{ link, target, want string }{
		{journal.Dir + "/lock", "../../etc/motd", "is a link or a device"},
		{journal.Dir + "/lock", "nowhere/lock", "is a link or a device"},
		{"run", "nowhere", "cannot lock"},
	} {
		root, _ := workstation(t)
		hosttest.Write(t, root, map[string]string{"etc/motd": "hello"})
		link := filepath.Join(root, test.link)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(test.target, link)); err != nil {
			t.Fatal(err)
		}
		_, err := open(t, root).Apply(ask("smt=off"))
		expectError(t, err, test.want)
		if got := valueAt(root, "etc/motd") + " " + valueAt(root, tree.SMTControl); got != "hello on" {
			t.Errorf("with %s linked to %s: %s", test.link, test.target, got)
		}
	}
}
