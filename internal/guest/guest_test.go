package guest

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestVerdictNeedsTheTestToHavePassed(t *testing.T) {
	for _, c := range []struct{ name, console, want string }{
		{"passed", "--- PASS: TestA (0.1s)\nPASS\n\nguest verdict: passed\n", "passed"},
		{"failed", "--- FAIL: TestA (0.1s)\n\nguest verdict: exit status 1\n", "exit status 1"},
		{"skipped", "--- SKIP: TestA (0.1s)\n\nguest verdict: passed\n", "the test did not run"},
		{"another test", "--- PASS: TestAB (0.1s)\n\nguest verdict: passed\n", "the test did not run"},
		{"kernel panic", "--- PASS: TestA (0.1s)\nKernel panic\n", "it ended with no verdict"},
	} {
		if got := verdictOf(c.console, "TestA"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestGuestHasWhatTheMachineDescribes(t *testing.T) {
	const table = `DefinitionBlock ("", "SSDT", 2, "TEST", "MARKED", 1) { Name (MARK, 1) }`
	for _, c := range []struct {
		machine Machine
		holds   map[string]string
	}{
		{
			Machine{Arch: "amd64", Modules: []string{"msr"}, ACPI: []string{table}, Kernel: []string{"marked=1"}},
			map[string]string{"/proc/modules": "msr ", "/sys/firmware/acpi/tables/SSDT": "MARKED", "/proc/cmdline": "marked=1"},
		},
		{
			Machine{Arch: "arm64", DeviceTree: `/ { mark = "marked"; };`, Files: map[string]string{"copy": "job"}},
			map[string]string{"/proc/device-tree/mark": "marked", "copy/job.go": "package job"},
		},
	} {
		t.Run(c.machine.Arch, func(t *testing.T) {
			if !Enter(t, c.machine) {
				return
			}
			if runtime.GOARCH != c.machine.Arch || os.Getppid() != 1 {
				t.Errorf("running on %s under process %d", runtime.GOARCH, os.Getppid())
			}
			for file, want := range c.holds {
				if text, err := os.ReadFile(file); !strings.Contains(string(text), want) {
					t.Errorf("%s lacks %q: %q, %v", file, want, text, err)
				}
			}
		})
	}
}
