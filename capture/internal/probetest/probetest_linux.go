// Package probetest drives a capture in a test as the runner would.
//
// A capture may not import the runner, so the test binary itself stands in for
// the process that is held before its exec.
package probetest

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/guest"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

const holdVariable = "PERFRIG_TEST_HOLD"

// Events attach to the main thread, and only during init is a goroutine sure to be on it.
func init() {
	if os.Getenv(holdVariable) == "" {
		return
	}
	_ = os.Unsetenv(holdVariable)
	line := os.NewFile(3, "line")
	syscall.CloseOnExec(3)
	_, _ = line.Write([]byte{0})
	_, _ = line.Read([]byte{0})
	panic(syscall.Exec(os.Args[1], os.Args[1:], os.Environ()))
}

// Result is what a capture made of an execution.
type Result struct {
	rundir.Captured
	Folder string
	Usage  *syscall.Rusage // includes the stand-in's own start
	Wall   time.Duration
}

// Run runs a command, which must succeed, under a capture.
func Run(t testing.TB, kind probe.Kind, options probe.Options, command ...string) Result {
	t.Helper()
	path, err := exec.LookPath(command[0])
	testenv.Must(t, err)
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	testenv.Must(t, err)
	ours, theirs := os.NewFile(uintptr(ends[0]), "ours"), os.NewFile(uintptr(ends[1]), "theirs")
	defer ours.Close()
	var stderr bytes.Buffer
	held := exec.Command("/proc/self/exe", append([]string{path}, command[1:]...)...)
	held.Env = append(os.Environ(), holdVariable+"=1")
	held.ExtraFiles = []*os.File{theirs}
	held.Stderr = &stderr
	testenv.Must(t, held.Start())
	defer func() { _ = held.Process.Kill() }()
	theirs.Close()
	_, err = ours.Read([]byte{0})
	testenv.Must(t, err)
	result := Watch(t, kind, options, probe.Target{PID: held.Process.Pid}, func() {
		ours.Close()
		if err := held.Wait(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, &stderr)
		}
	})
	result.Usage = held.ProcessState.SysUsage().(*syscall.Rusage)
	return result
}

// Watch keeps a capture on a target while during runs.
func Watch(t testing.TB, kind probe.Kind, options probe.Options, target probe.Target, during func()) Result {
	t.Helper()
	capture, err := kind.New(options)
	testenv.Must(t, err)
	defer capture.Close()
	result := Result{Folder: t.TempDir()}
	execution := &probe.Execution{Folder: result.Folder}
	testenv.Must(t, capture.Check(execution))
	testenv.Must(t, capture.Prepare(t.Context(), execution))
	testenv.Must(t, capture.Attach(target))
	start := time.Now()
	during()
	result.Wall = time.Since(start)
	capture.Halt()
	testenv.Must(t, capture.Collect(t.Context(), &result.Captured))
	return result
}

// Ordinary returns true to an ordinary user. For root it runs the calling test
// again as nobody, takes over its verdict, and returns false.
func Ordinary(t *testing.T) bool {
	t.Helper()
	if os.Geteuid() != 0 {
		return true
	}
	const nobody = 65534
	again := exec.Command("/proc/self/exe", "-test.v", "-test.run", testenv.Only(t))
	again.Env = append(os.Environ(), "TMPDIR=/tmp")
	again.Dir = "/"
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := again.CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")) {
		t.Errorf("as an ordinary user: %v\n%s", err, output)
	}
	return false
}

// Paranoid sets perf_event_paranoid. Only a test in a guest may call it.
func Paranoid(t *testing.T, level string) {
	t.Helper()
	if !guest.Inside() {
		t.Fatal("this would change the machine that runs the tests")
	}
	if os.Geteuid() == 0 { // else this is the second run, by Ordinary
		testenv.Must(t, os.WriteFile("/proc/sys/kernel/perf_event_paranoid", []byte(level), 0))
	}
}
