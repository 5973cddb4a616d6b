package workloads

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/guest"
	"github.com/perfrig/perfrig/internal/testenv"
)

func compile(t *testing.T, k Kernel, edit func(string) string, compiler string, flags ...string) string {
	t.Helper()
	source, err := k.Source()
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), "kernel")
	cc := exec.Command(testenv.Program(t, compiler), append(flags, "-Wall", "-Werror", "-o", program, "-x", "c", "-")...)
	cc.Stdin = strings.NewReader(edit(source))
	if output, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%+v: %v\n%s", k, err, output)
	}
	return program
}

// exitStatusOf is of a program that may be for this machine or the guest.
func exitStatusOf(program string, args ...string) int {
	command := exec.Command(program, args...)
	_ = command.Run()
	return command.ProcessState.ExitCode()
}

// counting are kernels that count in a register, and exit with the count after 3 iterations.
func counting(arch, prologue, add, exit string) map[int]Kernel {
	kernels := map[int]Kernel{
		3 * 10:        {Count: 10},
		3 * 2 * 4 * 5: {Count: 2, Nest: []int{4, 5}, Align: 64},
		3 * 7:         {Count: 7, Jumps: "sequential"},
		3 * 70:        {Count: 70, Jumps: "random", Align: 16384},
	}
	for want, k := range kernels {
		k.Arch, k.Prologue, k.Instructions, k.Epilogue = arch, []string{prologue}, []string{add}, []string{exit}
		kernels[want] = k
	}
	return kernels
}

func TestKernelsRunEachInstructionAsOftenAsAsked(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		testenv.Skip(t, "needs Linux on amd64")
	}
	same := func(source string) string { return source }
	// r15 would be the generator's first choice for its own count.
	for want, k := range counting("x86-64", "xor %r15d, %r15d", "inc %r15", "mov %r15, %rdi; mov $60, %eax; syscall") {
		for compiler, level := range map[string]string{"cc": "-O2", "clang": "-O0"} {
			if got := exitStatusOf(compile(t, k, same, compiler, level), "3"); got != want {
				t.Errorf("%s %+v counted %d, want %d", compiler, k, got, want)
			}
		}
	}
	for _, preset := range []string{"peak-width", "jumps", "random-fetch", "sse-avx"} {
		program := compile(t, Kernel{Preset: preset}, same, "cc", "-O2")
		if good, bad := exitStatusOf(program, "5"), exitStatusOf(program, "0"); good != 0 || bad != 2 {
			t.Errorf("%s exits with %d and %d", preset, good, bad)
		}
	}
}

// bare swaps the C library, which the guest lacks, for an entry point.
func bare(source string) string {
	start, end := strings.Index(source, "static char scratch"), strings.Index(source, "/* Called")
	return source[start:end] + `void _start(void) { kernel(3); __asm__ volatile("mov x0, #0; mov x8, #93; svc #0"); }`
}

// arm64Kernels builds the programs that TestOnArm64 runs, each named for its exit status.
func arm64Kernels(t *testing.T) map[string]string {
	if guest.Inside() {
		return nil
	}
	testenv.Program(t, "ld.lld")
	files := map[string]string{}
	add := func(name string, k Kernel) {
		files["kernels/"+name] = compile(t, k, bare, "clang", "--target=aarch64-linux-gnu", "-O2", "-nostdlib", "-static", "-fuse-ld=lld")
	}
	for want, k := range counting("arm64", "mov x21, #0", "add x21, x21, #1; ld1 {v@.2d}, [x20]", "mov x0, x21; mov x8, #93; svc #0") {
		add(strconv.Itoa(want)+"-"+cmp.Or(k.Jumps, "loop"), k)
	}
	for _, preset := range []string{"peak-width", "jumps", "random-fetch"} {
		add("0-"+preset, Kernel{Arch: "arm64", Preset: preset})
	}
	return files
}

func runArm64Kernels(t *testing.T) {
	programs, err := os.ReadDir("kernels")
	if len(programs) != 7 {
		t.Fatalf("got %v, %v", programs, err)
	}
	for _, program := range programs {
		path := "kernels/" + program.Name()
		_ = os.Chmod(path, 0o755)
		if got := exitStatusOf(path); !strings.HasPrefix(program.Name(), strconv.Itoa(got)+"-") {
			t.Errorf("%s exits with %d", path, got)
		}
	}
}

func TestKernelText(t *testing.T) {
	for _, c := range []struct {
		kernel Kernel
		want   string // in the source without its quoting, or in the error
	}{
		{Kernel{Instructions: []string{"add %r@+1, %r@"}, Count: 3, Registers: 2}, "add %%r9, %%r8 add %%r8, %%r9 add %%r9, %%r8 dec"},
		{Kernel{Instructions: []string{"nop"}, Prologue: []string{"pxor %xmm@-1, %xmm@"}, Registers: 2}, "pxor %%xmm1, %%xmm0 pxor %%xmm0, %%xmm1 .Lloop0"},
		{Kernel{Instructions: []string{"vaddps %zmm0, %zmm1, %zmm2{%k1}"}, Align: 32}, ".p2align 5 .Lloop0: vaddps %%zmm0, %%zmm1, %%zmm2%{%%k1%}"},
		{Kernel{}, "the loop is empty"},
		{Kernel{Preset: "jump"}, `did you mean "jumps"`},
		{Kernel{Preset: "sse-avx", Arch: "arm64"}, "no preset"},
		{Kernel{Preset: "jumps", Align: 48}, "power of two"},
		{Kernel{Preset: "jumps", Count: 1 << 30}, "at most"},
		{Kernel{Instructions: []string{"inc %r@"}, Registers: 9}, "through 8 registers"},
	} {
		c.kernel.Arch = cmp.Or(c.kernel.Arch, "x86-64")
		got, err := c.kernel.Source()
		got = strings.Join(strings.Fields(strings.NewReplacer(`\n"`, "", `"`, "").Replace(got)), " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s, want %q", c.kernel, got, c.want)
		}
	}
}
