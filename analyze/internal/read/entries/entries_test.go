package entries

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

// summary gives each entry as "commit name=value/unit/better …".
func summary(text string) string {
	file, err := Read(strings.NewReader(text))
	if err != nil {
		return "error: " + err.Error()
	}
	var all []string
	for _, entry := range file.Entries {
		line := entry.Commit
		for _, f := range entry.Figures {
			line += fmt.Sprintf(" %s=%g/%s/%s", f.Name, f.Value, f.Unit, f.Better)
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

func TestACSVAsPeopleSaveIt(t *testing.T) {
	const want = "a1 p99=1234.5//lower rps=7//higher; b2 p99=2//lower"
	for name, text := range map[string]string{
		"plain":        "commit,p99,rps\na1,1234.5,7\nb2,2,\n",
		"windows":      "Commit,p99,rps\r\na1,1234.5,7\r\nb2,2,NA\r\n,,\r\n",
		"old mac":      "commit,p99,rps\ra1,1234.5,7\rb2,2\r",
		"spaces":       "commit, p99, rps\na1, 1234.5, 7\n\nb2, 2, -",
		"tabs":         "p99\tcommit\trps\n1234.5\ta1\t7\n2\tb2\t\n",
		"german":       "sep=;\ncommit;p99;rps\na1;1.234,5;7\nb2;2;\n",
		"thousands":    "\"commit\",\"p99\",\"rps\"\na1,\"1,234.5\",7\nb2,2,\n",
		"french":       "commit;p99;rps\na1;1\u202f234,5;7\nb2;2;\n",
		"pandas":       ",commit,p99,rps\n0,a1,1234.5,7\n1,b2,2,NaN\n",
		"newest first": "commit,time,p99,rps,author\nb2,2026-02-01,2,,x\na1,1767225600,1234.5,7,y\n",
		"long":         "commit,p99,rps\na1,1234.5,7\nb2,2," + strings.Repeat("\n", 200_000),
		"total":        "commit,p99,rps\na1,1234.5,7\nb2,2,\nTotal,1236.5,7\nAverage:,618.25,7\n",
		"total beside": "author,commit,time,p99,rps\nsum,a1,2026-01-01,1234.5,7\nx,b2,2026-02-01,2,\nSum,,,1236.5,7\n",
		"bare sum":     "commit,p99,rps\na1,1234.5,7\nb2,2,\n,1236.5,7\n",
		"two joined":   "commit,p99,rps\na1,1234.5,7\ncommit,p99,rps\nb2,2,\n",
	} {
		if got := summary(text); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAFigureWithoutAValueIsNotZero(t *testing.T) {
	got := summary(`{"format": 1, "time": "2026-01-01T00:00:00Z", "commit": "a", "figures": [` +
		`{"name": "null", "value": null}, {"name": "missing"}, null, {"name": "zero", "value": 0}]}`)
	if got != "a zero=0//" {
		t.Error(got)
	}
}

func TestCellsMayHaveUnits(t *testing.T) {
	got := summary("commit;took;heap;load;tree;subject\na;900 ms;2 KiB;5 req/s;123b;3 fixes\nb;1,5s;1MB;6 req/s;4f;Fix\n")
	want := "a took=9e+08/ns/lower heap=2048/bytes/lower load=5/req/s/higher; " +
		"b took=1.5e+09/ns/lower heap=1e+06/bytes/lower load=6/req/s/higher"
	if got != want {
		t.Error(got)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"sha,x\na,1\n":                     "no CSV with a column named commit",
		"commit,x\na,1\nb,fast\n":          `line 3: "fast" in the column x is no number`,
		"commit,time\na,1.5\n":             "if the column is a metric",
		"commit,time,x\na,02/01/2026,1\n":  "is no date",
		"commit,x\na,1,5\n":                "line 2 has 3 cells",
		"commit,x,x\na,1,2\n":              `two columns are named "x"`,
		"commit,who\na,me\n":               "no column of numbers",
		`{"format": 1, "time": "today"}`:   `line 1: parsing time "today"`,
		`{"format": 2, "figures": "new"}`:  "needs a newer perfrig",
		`window.BENCHMARK_DATA = {"entr`:   "ends in the middle",
		`window.BENCHMARK_DATA = {entries`: "is not its JSON",
	} {
		if got := summary(text); !strings.Contains(got, want) {
			t.Errorf("%q: %s", text, got)
		}
	}
}

const script = `window.BENCHMARK_DATA = {"entries": {"suite": [
	{"commit": {"id": "a"}, "tool": "go", "benches": [
		{"name": "X", "value": 5, "unit": "ns/op\t  8 B/op", "extra": "9 times\n2 procs"},
		{"name": "X - ns/op", "value": 5, "unit": "ns/op"}, {"name": "X - B/op", "value": 8, "unit": "B/op"},
		{"name": "X", "value": 3, "unit": "ns/op", "extra": "9 times\n4 procs"}]},
	{"commit": {"id": "b"}, "tool": "jmh", "benches": [
		{"name": "Y", "value": 2, "unit": "ops/ms"}, {"name": "Z", "value": 2, "unit": "us/op"},
		{"name": "gone", "value": null, "unit": "us/op"}]},
	{"commit": {"id": "c"}, "tool": "customBiggerIsBetter", "benches": [{"name": "up", "value": 1, "unit": "s"}]}
]}};`

func TestTheUnitsAndDirectionsOfAScript(t *testing.T) {
	want := "a X=5/ns/lower X - B/op=8/bytes/lower X - ns/op=5/ns/lower X with 4 procs=3/ns/lower; " +
		"b Y=2/ops/ms/higher Z=2000/ns/lower; c up=1e+09/ns/higher"
	if got := summary(script); got != want {
		t.Error(got)
	}
}

func TestLinesAreReadBackWhateverAMergePutsBetweenThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want []Entry
		var text string
		for i := range rapid.IntRange(1, 5).Draw(t, "entries") {
			entry := Entry{
				Format: Format, Time: time.Unix(int64(i), 0).UTC(), Workload: rapid.String().Draw(t, "workload"),
				Figures: []Figure{{Name: rapid.String().Draw(t, "name"), Value: rapid.Float64().Draw(t, "value")}},
			}
			line, _ := Lines([]Entry{entry})
			between := []string{"", "\r\n", "<<<<<<< HEAD\n", "=======\r\n", "||||||| base\n", ">>>>>>> topic\n"}
			text += rapid.SampledFrom(between).Draw(t, "between") + string(line)
			want = append(want, entry)
		}
		file, err := Read(strings.NewReader(text))
		if err != nil || file.Damaged.Lines > 0 || !reflect.DeepEqual(file.Entries, want) {
			t.Fatalf("got %+v, %v", file, err)
		}
	})
}

func TestTheCellsOfACSVAreReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		comma := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "comma")
		text, want := "commit"+comma+"x\n", ""
		for i, value := range rapid.SliceOfN(rapid.Float64(), 1, 5).Draw(t, "values") {
			text += fmt.Sprint(i, comma, value, "\n")
			want += fmt.Sprintf("; %d x=%g//lower", i, value)
		}
		if got := summary(text); got != want[2:] {
			t.Fatalf("got %s", got)
		}
	})
}

func TestAppendsAtOnceLoseNothingAfterALineThatWasCutOff(t *testing.T) {
	path := filepath.Join(t.TempDir(), "perf.jsonl")
	testenv.Must(t, os.WriteFile(path, []byte(`{"format":1,"ti`), 0o666))
	lines, _ := Lines([]Entry{{Time: time.Now(), Workload: strings.Repeat("w", 100_000)}})
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() { testenv.Must(t, Append(path, lines)) })
	}
	writers.Wait()
	text, _ := os.ReadFile(path)
	file, err := Read(strings.NewReader(string(text)))
	testenv.Must(t, err)
	if len(file.Entries) != 20 || file.Damaged.Lines != 1 {
		t.Errorf("%d entries, and %d damaged", len(file.Entries), file.Damaged.Lines)
	}
}

func TestNothingIsAppendedToAnotherKindOfFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bench.yaml")
	testenv.Must(t, os.WriteFile(path, []byte("command: ./app\n"), 0o666))
	err := Append(path, []byte("{}\n"))
	if text, _ := os.ReadFile(path); err == nil || string(text) != "command: ./app\n" {
		t.Errorf("%v, and it holds %q", err, text)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(script)
	f.Add("commit;time;x\na;2026-01-01;1,5\n")
	f.Add(`{"format":1,"time":"2026-01-01T00:00:00Z","figures":[{"name":"x","value":1}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, entry := range file.Entries {
			for _, figure := range entry.Figures {
				if !stats.Finite(figure.Value) {
					t.Fatalf("%+v", figure)
				}
			}
		}
	})
}
