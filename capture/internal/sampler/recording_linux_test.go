package sampler

import (
	"debug/elf"
	"math"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/capture/internal/probetest"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

func dataPath(result probetest.Result) string {
	return filepath.Join(result.Folder, rundir.CapturedDir, rundir.SamplesFile)
}

// clock samples at even times on any host. Cycles come in a burst at the start,
// and a precise one has the stack of a later instruction. The guest tests cycles.
func clock() probe.Options { return probe.Options{"event": "cpu-clock"} }

// sample runs a command under the sampler, and skips where that is denied.
func sample(t testing.TB, options probe.Options, command ...string) probetest.Result {
	t.Helper()
	result := probetest.Run(t, Kind(), options, command...)
	if len(result.Unavailable) > 0 {
		testenv.Skip(t, "needs sampling: %+v", result.Unavailable[0])
	}
	return result
}

func output(t testing.TB, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.Command(testenv.Program(t, program), args...)
	command.Stderr = &complaints
	text, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return string(text)
}

// compile runs a compiler that takes -o before its last word, and returns the program.
func compile(t testing.TB, commandLine string) string {
	t.Helper()
	program, args := filepath.Join(t.TempDir(), "program"), strings.Fields(commandLine)
	output(t, args[0], slices.Insert(args, len(args)-1, "-o", program)[1:]...)
	return program
}

// stack is function names, the leaf first.
type stack []string

func (s stack) has(name string) bool {
	return slices.ContainsFunc(s, func(function string) bool { return strings.Contains(function, name) })
}

// stacksByPerf lets perf read a file and name the user's frames. The kernel has leaves of its own.
func stacksByPerf(t testing.TB, path string) []stack {
	t.Helper()
	var stacks []stack
	for block := range strings.SplitSeq(strings.TrimSpace(output(t, "perf", "script", "-i", path, "-F", "ip,sym", "--no-inline")), "\n\n") {
		var names stack
		for line := range strings.Lines(block) {
			if address, name, _ := strings.Cut(strings.TrimSpace(line), " "); len(address) < len("ffff800000000000") {
				names = append(names, name)
			}
		}
		stacks = append(stacks, names)
	}
	return stacks
}

// chains reads the user's part of each call chain, and counts the broken ones.
func chains(t testing.TB, path string) (all [][]uint64, broken int) {
	t.Helper()
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	header := appendWords(nil, file[:7*8])
	sampleType := order.Uint64(file[header[3]+24:])
	chainAt := 8 + 8*bits.OnesCount64(sampleType&(commonFields|unix.PERF_SAMPLE_PERIOD|unix.PERF_SAMPLE_ADDR))
	for data := file[header[5]:][:header[6]]; len(data) > 0; data = data[order.Uint16(data[6:]):] {
		if order.Uint32(data) != unix.PERF_RECORD_SAMPLE {
			continue
		}
		chain := appendWords(nil, data[chainAt+8:][:8*order.Uint64(data[chainAt:])])
		_, chain = cutAt(chain, userContext)
		user, marked := cutAt(chain, userContext)
		if all = append(all, user); marked != nil {
			broken++
		}
	}
	return all, broken
}

func cutAt(chain []uint64, marker uint64) (before, after []uint64) {
	if at := slices.Index(chain, marker); at >= 0 {
		return chain[:at], chain[at+1:]
	}
	return chain, nil
}

// stacksBySymbols names the frames in a program that lies at a fixed address.
func stacksBySymbols(t testing.TB, path, program string) []stack {
	t.Helper()
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	all, _ := chains(t, path)
	stacks := make([]stack, len(all))
	for i, chain := range all {
		for depth, address := range chain {
			address -= uint64(min(depth, 1))
			if at := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return address-s.Value < s.Size }); at >= 0 {
				stacks[i] = append(stacks[i], strings.TrimPrefix(symbols[at].Name, "main."))
			}
		}
	}
	return stacks
}

// underEach wants every sample in a function to lie under heavy or light, and under root.
func underEach(t testing.TB, stacks []stack, function, root string) (heavy, all float64) {
	t.Helper()
	for _, s := range stacks {
		// A walk from inside Go's preemption may end, as broken, at the preempted function.
		if !s.has(function) || s.has("runtime.asyncPreempt") && !s.has(root) {
			continue
		}
		if all++; s.has("heavy") {
			heavy++
		}
		if s.has("heavy") == s.has("light") || !s.has(root) {
			t.Fatalf("wrong stack %q", s)
		}
	}
	if all < 50 || heavy == 0 || heavy == all {
		t.Fatalf("%v of %v samples are under heavy", heavy, all)
	}
	return heavy, all
}

// expectSplit also wants them 3:1, within five standard deviations of the binomial share.
func expectSplit(t testing.TB, stacks []stack, function, root string) {
	t.Helper()
	if heavy, all := underEach(t, stacks, function, root); math.Abs(heavy/all-0.75) > 5*math.Sqrt(0.75*0.25/all) {
		t.Errorf("%v of %v samples are under heavy", heavy, all)
	}
}

// expectWhole allows a few broken stacks for the start of a process or thread.
func expectWhole(t testing.TB, path string) {
	t.Helper()
	if all, broken := chains(t, path); broken > 2+len(all)/50 {
		t.Errorf("%d of %d stacks are broken", broken, len(all))
	}
}

func hasNote(result probetest.Result, code string) bool {
	return slices.ContainsFunc(result.Notes, func(n rundir.Note) bool { return n.Code == code })
}
