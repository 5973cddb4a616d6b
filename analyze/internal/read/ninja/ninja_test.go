package ninja

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

// line is a log line whose stamp is given in milliseconds from some epoch time.
func line(output string, start, end, stamp int) string {
	return fmt.Sprintf("%d\t%d\t%d\t%s\t%x\n", start, end, int64(1.7e18)+int64(stamp)*1e6+1, output, output)
}

func latest(version int, lines ...string) (string, error) {
	log, err := ReadLog(strings.NewReader(fmt.Sprintf("%s%d\n%s", Signature, version, strings.Join(lines, ""))))
	if err != nil {
		return "", err
	}
	var outputs []string
	for _, step := range log.Latest().Steps {
		outputs = append(outputs, strings.Join(step.Outputs, "+"))
	}
	slices.Sort(outputs)
	return strings.Join(outputs, " "), nil
}

func TestOnlyTheLatestRunCounts(t *testing.T) {
	tests := []struct {
		name    string
		version int
		lines   []string
		want    string
	}{
		{"no drop after a short run", 7, []string{line("a", 0, 100, 0), line("b", 100, 300, 100), line("c", 0, 5000, 400)}, "c"},
		{"the same in version 5", 5, []string{line("a", 0, 100, 100), line("c", 0, 5000, 5200)}, "c"},
		{"a step takes as long again", 7, []string{line("a", 0, 200, 0), line("b", 0, 250, 0), line("a", 0, 200, 300)}, "a"},
		{"a restat rule ends the run", 7, []string{line("a", 0, 900, 0), line("b", 900, 1500, 1490)}, "a b"},
		{"all stamps were taken again", 7, []string{line("b", 0, 700, 9700), line("x", 0, 50, 50), line("a", 0, 300, 9300)}, "a b"},
		{"a step writes nothing", 5, []string{line("a", 0, 100, 100), "100\t900\t0\ttest\t1\n"}, "a test"},
		{"an output keeps an old time", 5, []string{line("a", 0, 10, 10), line("b", 0, 20, 20), line("c", 0, 30, 30), line("d", 30, 40, -9000)}, "a b c d"},
		{"the first step writes nothing", 5, []string{"0\t9\t0\tcheck\t1\n", line("a", 0, 10, 10), line("b", 0, 20, 20), line("c", 0, 30, 30)}, "a b c check"},
		{"the run waits for a step that changes nothing", 5, []string{line("a", 0, 900, 900), line("gen", 2, 600, -9000), line("a", 601, 700, 5700)}, "a gen"},
		{"the run did not wait for a short one before it", 5, []string{line("a", 0, 900, 900), line("b", 2, 600, 2600), line("a", 2, 700, 5700)}, "a"},
		{"an old time follows a single step", 5, []string{line("a", 0, 900, 900), line("a", 0, 700, 5700), line("copy", 700, 800, -9000)}, "a copy"},
		{"no step of the run writes anything", 5, []string{line("a", 0, 900, 900), line("a", 0, 700, 5700), "0\t300\t0\ttest\t1\n"}, "test"},
		{"the manifest was rebuilt first", 7, []string{line("build.ninja", 20, 5000, 4990), line("a", 0, 100, 5030), line("b", 100, 300, 5130)}, "a b"},
		{"no stamps", 6, []string{"0\t9\t0\tx\t1\n", "0\t5\t0\ta\t2\n", "0\t5\t0\tb\t2\n", "bad line\n"}, "a+b"},
		{"Windows", 6, []string{"0\t100\t7900000000000001\tx\t1\r\n", "0\t500\t7900000100000001\ta\t2\r\n", "500\t600\t7900000105000001\tb\t3\r\n"}, "a b"},
	}
	for _, test := range tests {
		if got, err := latest(test.version, test.lines...); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", test.name, got, err, test.want)
		}
	}
}

func TestALaterVersionIsReadIfItsLinesAreUnchanged(t *testing.T) {
	if got, err := latest(8, line("a", 0, 1000, 0), line("b", 1000, 1500, 1000)); got != "a b" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := latest(8, "0\t9\t0\tcc\ta\t1\n"); err == nil || !strings.Contains(err.Error(), "lines of ninja log version 8") {
		t.Errorf("a new field gave %v", err)
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(into []byte) (int, error) {
	return copy(into, strings.Repeat(string(e), max(1, min(len(into), 1<<16)/len(e)))), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	manifest := func(text endless) error {
		_, err := ReadManifest(ManifestName, func(string) (io.ReadCloser, error) { return io.NopCloser(text), nil })
		return err
	}
	_, logErr := ReadLog(io.MultiReader(strings.NewReader(Signature+"7\n"), endless(line(strings.Repeat("a", 300), 0, 1, 0))))
	_, dotErr := ReadDOT(endless(strings.Repeat("x", 1000) + "\n"))
	for i, err := range []error{logErr, dotErr, manifest("x"), manifest("continued $\n"), manifest("  name = value\n")} {
		if err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("input %d gave %v", i, err)
		}
	}
}

func TestRunsAreToldApartInAShuffledLog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version, origin := rapid.IntRange(5, 7).Draw(t, "version"), 0
		var lines, want []string
		for run := range rapid.IntRange(1, 3).Draw(t, "runs") {
			now := 0
			want = nil
			for i := range rapid.IntRange(2, 6).Draw(t, "steps") {
				start, end := now, now+100*(i+1)+rapid.IntRange(0, 50).Draw(t, "duration")
				stamp := origin + start
				if version == 5 {
					stamp = origin + end
				}
				name := fmt.Sprint(run, "-", i)
				lines, want, now = append(lines, line(name, start, end, stamp)), append(want, name), end
			}
			origin += now + rapid.IntRange(20, 5000).Draw(t, "pause")
		}
		if got, _ := latest(version, rapid.Permutation(lines).Draw(t, "order")...); got != strings.Join(want, " ") {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestWeightedTimeSharesEachInstant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var run Run
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			start := rapid.Int64Range(0, 20).Draw(t, "start")
			run.Steps = append(run.Steps, Step{Start: start, End: start + rapid.Int64Range(0, 20).Draw(t, "duration")})
		}
		weighted, alone := make([]float64, len(run.Steps)), make([]int64, len(run.Steps))
		for now := range int64(40) {
			var running []int
			for i, step := range run.Steps {
				if step.Start <= now && now < step.End {
					running = append(running, i)
				}
			}
			for _, i := range running {
				weighted[i] += 1 / float64(len(running))
				alone[i] += 1 / int64(len(running))
			}
		}
		run.Schedule()
		for i, step := range run.Steps {
			if step.Alone != alone[i] || math.Abs(step.Weighted-weighted[i]) > 1e-9 {
				t.Fatalf("got %+v, want %v and %v", run.Steps, weighted, alone)
			}
		}
	})
}

func manifestFiles() fstest.MapFS {
	return fstest.MapFS{
		"build.ninja": {Data: []byte(`# a comment that ends in $
dir = out
include rules.ninja
build $dir/a$ b.o | ./side: run c$:d.in $
    ${dir}/../e.in || order |@ check
build order: phony gen
subninja sub.ninja
build $dir/$name: run $dir/a$ b.o inner/x
  name = app
build gen: run
build check: run
`)},
		"rules.ninja": {Data: []byte("rule run\r\n  command = touch $out\r\n")},
		"sub.ninja":   {Data: []byte("dir = inner\nbuild $dir/x:run gen\n")},
	}
}

func readManifest(files fs.FS) (Graph, error) {
	return ReadManifest("build.ninja", func(name string) (io.ReadCloser, error) { return files.Open(name) })
}

func TestTheManifestReadsAsNinjaDrawsIt(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, manifestFiles()); err != nil {
		t.Fatal(err)
	}
	drawing, err := exec.Command(testenv.Program(t, "ninja"), "-C", dir, "-t", "graph", "out/app", "side").Output()
	if err != nil {
		t.Fatal(err)
	}
	want, _ := ReadDOT(bytes.NewReader(drawing))
	got, err := readManifest(manifestFiles())
	delete(got, "check")
	if err != nil || len(want) != 6 || !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func TestTheCriticalPathCrossesStepsThatDidNotRun(t *testing.T) {
	graph, _ := readManifest(manifestFiles())
	graph["gen"] = []string{"out/app"} // and it survives a cycle
	run := Run{Steps: []Step{
		{Outputs: []string{"out/app"}, Start: 9, End: 10}, {Outputs: []string{"gen"}, End: 3},
		{Outputs: []string{"inner/x"}, Start: 3, End: 5}, {Outputs: []string{"out/a b.o", "side"}, Start: 3, End: 9},
	}}
	if got := run.CriticalPath(graph); !reflect.DeepEqual(got, []int{1, 3, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestTheCriticalPathFollowsDyndepFiles(t *testing.T) {
	graph, err := readManifest(fstest.MapFS{
		"build.ninja": {Data: []byte("build a.o: cc a.cppm || m.dd\n  dyndep = m.dd\nbuild b.o | b.d: cc b.cppm || m.dd\n  dyndep = m.dd\n" +
			"build m.dd: scan\nbuild app: link b.d\nbuild unbuilt.o: cc || absent.dd\n  dyndep = absent.dd\n")},
		"m.dd": {Data: []byte("ninja_dyndep_version = 1.0\nbuild a.o | a.pcm: dyndep\n  restat = 1\nbuild b.o: dyndep | a.pcm\n")},
	})
	run := Run{Steps: []Step{
		{Outputs: []string{"m.dd"}, End: 1}, {Outputs: []string{"a.o", "a.pcm"}, Start: 1, End: 5},
		{Outputs: []string{"b.o", "b.d"}, Start: 5, End: 7}, {Outputs: []string{"app"}, Start: 7, End: 8},
	}}
	if got := run.CriticalPath(graph); err != nil || !reflect.DeepEqual(got, []int{0, 1, 2, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzReaders(f *testing.F) {
	f.Add(manifestFiles()["build.ninja"].Data, line("gen", 0, 5, 0)+line("order", 5, 9, 5))
	f.Add([]byte("\"1\" [label=\"a\"]\n\"2\" -> \"1\"\n}\ninclude build.ninja\n"), "0\t1\t0\ta\t1\n")
	f.Fuzz(func(t *testing.T, graphText []byte, logText string) {
		log, err := ReadLog(strings.NewReader(Signature + "7\n" + logText))
		if err != nil {
			t.Fatal(err)
		}
		run := log.Latest()
		drawn, _ := ReadDOT(bytes.NewReader(graphText))
		written, _ := readManifest(fstest.MapFS{"build.ninja": {Data: graphText}})
		if s := run.Schedule(); s.Idle > s.Elapsed || len(log.Steps) > 0 && min(len(run.CriticalPath(drawn)), len(run.CriticalPath(written))) == 0 {
			t.Errorf("%+v has no path, or the schedule %+v", run, s)
		}
	})
}
