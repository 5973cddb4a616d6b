package timetrace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/testenv"
)

// peerVariable names the ClangBuildAnalyzer program to run beside perfrig.
const peerVariable = "PERFRIG_CLANG_BUILD_ANALYZER"

// usage is the best of three runs, in seconds and MiB.
type usage struct{ wall, cpu, peak float64 }

// measure leaves the peak to GNU time: a child of the test would inherit the test's own.
func measure(b *testing.B, command ...string) (best usage, stdout []byte) {
	figures := filepath.Join(b.TempDir(), "figures")
	for i := range 3 {
		start := time.Now()
		out, err := exec.Command(testenv.Program(b, "time"), append([]string{"-o", figures, "-f", "%U %S %M"}, command...)...).Output()
		wall := time.Since(start).Seconds()
		text, _ := os.ReadFile(figures)
		var user, system, peak float64
		if _, scanErr := fmt.Sscan(string(text), &user, &system, &peak); err != nil || scanErr != nil {
			b.Fatal(command, err, scanErr)
		}
		if stdout = out; i == 0 || wall < best.wall {
			best = usage{wall, user + system, peak / 1024}
		}
	}
	return best, stdout
}

func buildPerfrig(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "perfrig")
	if out, err := exec.Command("go", "build", "-o", program, "github.com/perfrig/perfrig/cmd/perfrig").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

func measurePerfrig(b *testing.B, program, path string) (usage, outcome) {
	used, stdout := measure(b, program, "analyze", "--format", "json", "--top", "30", path)
	var r report.Report
	if err := json.Unmarshal(stdout, &r); err != nil {
		b.Fatal(err)
	}
	return used, outcome{Section: r.Sections[0]}
}

func unpack(b *testing.B, path string) []byte {
	text, err := input.ReadFile(path, 1<<30)
	if err != nil {
		b.Fatal(err)
	}
	return text
}

// writeTypical writes copies of the ordinary sample traces. With link, each is
// written once, and its other copies are hard links.
func writeTypical(b *testing.B, dir string, copies int, link bool) {
	root := testenv.Samples(b, "time-trace")
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		family, _, _ := strings.Cut(name, "-")
		if family != "shapes" && family != "win" && family != "mac" || !buildtree.HasTraceName(name) || buildtree.IsProbe(name) {
			return err
		}
		text := unpack(b, filepath.Join(root, name))
		pathOf := func(i int) string {
			return filepath.Join(dir, fmt.Sprint(i, "-", strings.ReplaceAll(input.Unpacked(name), "/", "-")))
		}
		for i := 0; i < copies && bytes.HasPrefix(text, []byte(traceStart)); i++ {
			if link && i > 0 {
				err = errors.Join(err, os.Link(pathOf(0), pathOf(i)))
			} else {
				writeFile(b, pathOf(i), text)
			}
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkTargetCorpus reads 1 GB of traces. The targets are a speedup of 4 and
// a peak of 0.25 against ClangBuildAnalyzer's --all plus --analyze.
func BenchmarkTargetCorpus(b *testing.B) {
	program, corpus := buildPerfrig(b), b.TempDir()
	writeTypical(b, filepath.Join(corpus, "typical"), 85, false)
	long := unpack(b, testenv.Samples(b, "time-trace", "longnames-clang19", "gemm.json.gz"))
	for i := range 28 {
		writeFile(b, filepath.Join(corpus, "longnames", fmt.Sprintf("gemm%02d.json", i)), bytes.ReplaceAll(long, []byte("tile::"), fmt.Appendf(nil, "ti%02d::", i)))
	}
	for b.Loop() {
		ours, got := measurePerfrig(b, program, corpus)
		equal(b, "units", got.metric("units"), 2408)
		equal(b, "frontend", got.metric("frontend_time"), 4_070_450_021_000)
		equal(b, "backend", got.metric("backend_time"), 1_690_115_363_000)
		b.ReportMetric(ours.wall, "wall-s")
		b.ReportMetric(ours.cpu, "cpu-s")
		b.ReportMetric(ours.peak, "peak-MiB")
		if peer := os.Getenv(peerVariable); peer != "" {
			capture := filepath.Join(b.TempDir(), "capture.bin")
			first, _ := measure(b, peer, "--all", corpus, capture)
			second, _ := measure(b, peer, "--analyze", capture)
			b.ReportMetric((first.wall+second.wall)/ours.wall, "speedup")
			b.ReportMetric((first.cpu+second.cpu)/ours.cpu, "cpu-speedup")
			b.ReportMetric(ours.peak/max(first.peak, second.peak), "peak/peer")
		}
	}
}

// BenchmarkTargetTenTimesTheFiles has the targets 11 for time and 2 for memory.
func BenchmarkTargetTenTimesTheFiles(b *testing.B) {
	program, small, large := buildPerfrig(b), b.TempDir(), b.TempDir()
	writeTypical(b, small, 30, true)
	writeTypical(b, large, 300, true)
	for b.Loop() {
		once, few := measurePerfrig(b, program, small)
		tenfold, many := measurePerfrig(b, program, large)
		equal(b, "compile time", many.metric("compile_time"), 10*few.metric("compile_time"))
		b.ReportMetric(tenfold.wall/once.wall, "time-ratio")
		b.ReportMetric(tenfold.cpu/once.cpu, "cpu-ratio")
		b.ReportMetric(tenfold.peak/once.peak, "peak-ratio")
	}
}

// BenchmarkTargetOneLargeTrace shows that a 1 GB trace of short events, the
// worst case for memory, is streamed.
func BenchmarkTargetOneLargeTrace(b *testing.B) {
	program, path := buildPerfrig(b), filepath.Join(b.TempDir(), "large.json")
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	const size, step = 1 << 30, 1000
	out, now := bufio.NewWriterSize(file, 1<<20), 0
	fmt.Fprint(out, traceStart)
	for written := 0; written < size; now += step {
		for depth := 9; depth >= 0; depth-- {
			name := fmt.Sprintf("project::detail::apply<std::pair<int, project::Tag<%d>>, %d>", now/step%1000, depth)
			n, _ := fmt.Fprint(out, event("InstantiateFunction", name, now+depth, step-2*depth), ",")
			written += n
		}
	}
	fmt.Fprint(out, event("Frontend", "", 0, now), ",", event("ExecuteCompiler", "", 0, now), "]}")
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		used, got := measurePerfrig(b, program, path)
		equal(b, "template time", got.metric("template_time"), int64(now)*1000)
		b.ReportMetric(used.wall, "wall-s")
		b.ReportMetric(used.peak, "peak-MiB")
		b.ReportMetric(used.peak*(1<<20)/size, "peak/size")
	}
}
