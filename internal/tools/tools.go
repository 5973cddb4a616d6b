// Package tools is how perfrig deals with outside programs.
//
// None of them is trusted to be there, to end, or to be brief. So one that is
// missing is named with its package, asking for a version has a time limit, and
// only the end of what one says goes into an error.
package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/input"
)

type tool struct {
	debian  string   // the package that has it
	from    string   // where to get it, if there is none
	version []string // the arguments that print its version
}

// known lists Debian's package names, which Ubuntu shares.
func known(program string) (tool, bool) {
	debian := func(name string, version ...string) tool { return tool{debian: name, version: version} }
	tracy := tool{
		from:    "it from the capture and csvexport folders of Tracy's source, in the version that your program uses",
		version: []string{"-h"},
	}
	t, ok := map[string]tool{
		"bc":              debian("bc", "--version"),
		"bpftrace":        debian("bpftrace", "--version"),
		"cc":              debian("gcc", "--version"),
		"coz":             debian("coz-profiler"),
		"gdb":             debian("gdb", "--version"),
		"heaptrack":       debian("heaptrack", "--version"),
		"heaptrack_print": debian("heaptrack", "--version"),
		"llvm-mca":        debian("llvm", "--version"),
		"ltrace":          debian("ltrace", "--version"),
		"ninja":           debian("ninja-build", "--version"),
		"numactl":         debian("numactl", "--version"),
		"perf":            debian("linux-perf", "--version"),
		"strace":          debian("strace", "--version"),
		"time":            debian("time", "--version"),
		"tracy-capture":   tracy,
		"tracy-csvexport": tracy,
		"uftrace":         debian("uftrace", "--version"),
		"valgrind":        debian("valgrind", "--version"),
	}[filepath.Base(program)]
	return t, ok
}

// IsExecutable reports whether path is a file that may be executed.
func IsExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// Missing is the error for a program that is not on PATH.
func Missing(program string) error {
	if t, ok := known(program); ok {
		return fmt.Errorf("%q is not on PATH; install %s", program, cmp.Or(t.from, "the package "+t.debian))
	}
	return fmt.Errorf("%q is not on PATH; install it, or give its path", program)
}

// Command prepares an outside program to run.
type Command func(ctx context.Context, args ...string) *exec.Cmd

// Version is the first line that a tool gives for its version, or "unknown".
// A script that perfrig does not know is not asked: it may take --version for
// the command to wrap, or ignore it and do its work.
func Version(ctx context.Context, command Command, program string) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	t, ok := known(program)
	if !ok && isCompiled(command(ctx, program).Path) {
		t.version = []string{"--version"}
	}
	version := ""
	if len(t.version) > 0 {
		version = firstLine(command(ctx, append([]string{program}, t.version...)...), filepath.Base(program),
			t.from != "")
	}
	// coz has no flag for it. Only in /usr/bin is a program surely the package's.
	if version == "" && t.debian != "" && filepath.Dir(command(ctx, program).Path) == "/usr/bin" {
		version = firstLine(command(ctx, "dpkg-query", "--show", "--showformat=${Package} ${Version}", t.debian), "",
			false)
	}
	return cmp.Or(version, "unknown")
}

// firstLine is empty if the command fails. A usage text may end in failure,
// but counts only if it starts with the program's name.
func firstLine(cmd *exec.Cmd, name string, isUsage bool) string {
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	first, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	if len(first) > 200 || isUsage && !strings.HasPrefix(first, name+" ") || !isUsage && err != nil {
		return ""
	}
	return first
}

// WithVersions returns the versions so far, and those of the programs.
func WithVersions(ctx context.Context, command Command, soFar map[string]string, programs ...string) map[string]string {
	versions := map[string]string{}
	maps.Copy(versions, soFar)
	for _, program := range programs {
		versions[program] = Version(ctx, command, program)
	}
	return versions
}

func isCompiled(path string) bool {
	return path != "/bin/sh" && input.IsELF(path)
}
