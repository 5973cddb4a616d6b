// Package guest runs a test on a real kernel in QEMU.
//
// Hardware counters, cpufreq drivers and CPU hotplug cannot be faked well, and
// must not be touched on the machine that runs the tests. So the test's own
// package is built for the guest, and the same test runs again inside it:
//
//	func TestCountsALoop(t *testing.T) {
//		if !guest.Enter(t, guest.Machine{Arch: "arm64", QEMU: guest.ExactCounts()}) {
//			return
//		}
//		// From here on the test is root in the guest.
//	}
//
// A boot takes some ten seconds, so give one many subtests. The kernels come
// from the folder in PERFRIG_TEST_KERNELS, which .ci/guest-kernels fills.
package guest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/internal/guest/job"
	"github.com/perfrig/perfrig/internal/testenv"
)

// insideVariable is set in the guest.
const insideVariable = "PERFRIG_TEST_GUEST"

// Machine describes a guest. It has 512 MiB, no network and no shell.
type Machine struct {
	Arch string // amd64 or arm64
	CPU  string // QEMU's -cpu; by default Nehalem or neoverse-n1
	SMP  string // QEMU's -smp; by default 1
	// QEMU and Kernel are further arguments for each.
	QEMU, Kernel []string
	// Modules are loaded in order before the test starts, such as "acpi-cpufreq".
	Modules []string
	// ACPI holds the ASL source of further tables (amd64; needs iasl).
	ACPI []string
	// DeviceTree is source to append to QEMU's own tree (arm64; needs dtc).
	DeviceTree string
	// Programs maps a name in the guest's /bin, which is its PATH, to a main
	// package: an import path, or a folder from that of the test.
	Programs map[string]string
	// Files maps a path in the guest to a file or folder here. A relative path
	// starts at the test's working directory on either side.
	Files   map[string]string
	Env     []string
	Timeout time.Duration // by default 5 minutes
}

// ExactCounts are the QEMU arguments with which an arm64 guest's PMU counts
// instructions, and one cycle for each.
func ExactCounts() []string { return []string{"-icount", "shift=0,sleep=off"} }

// Inside reports whether this process runs in a guest.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// Enter returns true in the guest. Outside it boots the machine, runs the
// calling test there, takes over its output and verdict, and returns false.
func Enter(t *testing.T, m Machine) bool {
	t.Helper()
	if Inside() {
		return true
	}
	console, verdict := boot(t, m)
	t.Logf("%s guest:\n%s", m.Arch, console)
	if verdict != job.Passed {
		t.Errorf("in the %s guest: %s", m.Arch, verdict)
	}
	return false
}

// platform is what differs between the architectures.
type platform struct{ emulator, board, cpu, console string }

func platformOf(t *testing.T, arch string) platform {
	t.Helper()
	p, known := map[string]platform{
		"amd64": {"qemu-system-x86_64", "q35", "Nehalem", "ttyS0"},
		"arm64": {"qemu-system-aarch64", "virt", "neoverse-n1", "ttyAMA0"},
	}[arch]
	if !known {
		t.Fatalf("no guest for architecture %q", arch)
	}
	return p
}

func boot(t *testing.T, m Machine) (console, verdict string) {
	t.Helper()
	root := os.Getenv("PERFRIG_TEST_KERNELS")
	if root == "" {
		testenv.Skip(t, "needs kernels: run .ci/guest-kernels DIR and set PERFRIG_TEST_KERNELS to DIR")
	}
	kernels, p := filepath.Join(root, m.Arch), platformOf(t, m.Arch)
	emulator := testenv.Program(t, p.emulator)
	hardware := slices.Concat([]string{
		"-accel", "tcg", "-m", "512M", "-nic", "none", "-display", "none", "-monitor", "none", "-no-reboot",
		"-M", p.board, "-cpu", cmp.Or(m.CPU, p.cpu), "-smp", cmp.Or(m.SMP, "1"),
	}, m.QEMU)
	// Without the self-tests of its ciphers an emulated kernel starts sooner,
	// and on a busy host its check of the timer would end in a panic.
	words := append([]string{"console=" + p.console, "quiet", "panic=-1", "cryptomgr.notests", "no_timer_check"}, m.Kernel...)
	args := slices.Concat(hardware, firmware(t, m, emulator, hardware), []string{
		"-serial", "stdio", "-kernel", filepath.Join(kernels, "vmlinuz"),
		"-initrd", initramfs(t, m, kernels), "-append", strings.Join(words, " "),
	})

	ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(m.Timeout, 5*time.Minute))
	defer cancel()
	output, err := exec.CommandContext(ctx, emulator, args...).CombinedOutput()
	console = strings.ReplaceAll(string(output), "\r", "")
	switch {
	case ctx.Err() != nil:
		return console, "it did not power off in time"
	case err != nil:
		return console, p.emulator + ": " + err.Error()
	}
	return console, verdictOf(console, t.Name())
}

// verdictOf does not take exit status 0 for enough: so ends a test binary that
// skipped the test, or does not hold it on that architecture.
func verdictOf(console, test string) string {
	_, rest, found := strings.Cut(console, "\n"+job.Verdict)
	verdict, _, _ := strings.Cut(rest, "\n")
	switch {
	case !found:
		return "it ended with no verdict"
	case verdict == job.Passed && !strings.Contains(console, "--- PASS: "+test+" "):
		return "the test did not run"
	}
	return verdict
}

// firmware compiles the machine's tables, and returns QEMU's arguments for them.
func firmware(t *testing.T, m Machine, emulator string, hardware []string) []string {
	t.Helper()
	var args []string
	for _, source := range m.ACPI {
		table := filepath.Join(t.TempDir(), "table")
		testenv.Must(t, os.WriteFile(table+".asl", []byte(source), 0o644))
		run(t, exec.Command(testenv.Program(t, "iasl"), "-p", table, table+".asl"))
		args = append(args, "-acpitable", "file="+table+".aml")
	}
	if m.DeviceTree != "" {
		dtc, tree := testenv.Program(t, "dtc"), filepath.Join(t.TempDir(), "tree")
		run(t, exec.Command(emulator, slices.Concat(hardware, []string{"-M", "dumpdtb=" + tree + ".dtb"})...))
		run(t, exec.Command(dtc, "-q", "-I", "dtb", "-O", "dts", "-o", tree+".dts", tree+".dtb"))
		compile := exec.Command(dtc, "-q", "-I", "dts", "-O", "dtb", "-o", tree+".dtb", "-")
		compile.Dir = filepath.Dir(tree)
		compile.Stdin = strings.NewReader("/include/ \"tree.dts\"\n" + m.DeviceTree)
		run(t, compile)
		args = append(args, "-dtb", tree+".dtb")
	}
	return args
}

func run(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
