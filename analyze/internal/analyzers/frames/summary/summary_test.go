package summary

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func intervalLine(start int) string {
	return fmt.Sprintf(`{"commit":"abc","dirty":null,"env":{},"window":{"spec":"summary_every 2","first_present":%d,"ms":2000.5},"presents":2,`+
		`"frame_ms":{"p50":1000.25,"p90":1000.25,"p99":1000.25,"max":1000.25},"top_phases_ms_per_frame":{"z":2,"a":1},"new_key":[1],`+
		`"interval_start_s":%[1]d,"interval_end_s":%d}`, start, start+2)
}

func TestALineKeepsItsOrderAndUnknownKeys(t *testing.T) {
	lines, skipped, _ := Read(strings.NewReader(intervalLine(0)), "f")
	if len(lines) != 1 || skipped.Lines != 0 {
		t.Fatalf("%v, %+v", lines, skipped)
	}
	line := lines[0]
	if line.Window.Length != 2_000_500_000 || line.GPUBusy != nil || !slices.Equal(line.Phases(), []Entry{{"z", 2}, {"a", 1}}) ||
		line.Text("new_key") != "[1]" {
		t.Errorf("%+v", line)
	}
}

func TestAppendedRunsAreSplitDespiteHalfWrittenLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.IntRange(1, 4), 1, 4).Draw(t, "intervals of each run")
		var text strings.Builder
		cuts := 0
		for _, intervals := range want {
			for i := range intervals {
				text.WriteString(intervalLine(2*i) + rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "ending"))
			}
			if rapid.Bool().Draw(t, "killed") {
				text.WriteString(intervalLine(99)[:rapid.IntRange(1, 200).Draw(t, "cut")])
				cuts++
			}
		}
		lines, skipped, _ := Read(strings.NewReader(text.String()), "f")
		_, runs, _ := Split(lines)
		var got []int
		for _, run := range runs {
			got = append(got, len(run))
		}
		if !slices.Equal(got, want) || skipped.Lines != cuts {
			t.Fatalf("runs of %v and %d skipped, want %v and %d", got, skipped.Lines, want, cuts)
		}
	})
}

func TestRunsThatWroteSideBySideStayApartOrAreRefused(t *testing.T) {
	// This run's intervals end half a second later than the other's.
	later := func(start int) string {
		line := strings.Replace(intervalLine(start), fmt.Sprintf(`end_s":%d`, start+2), fmt.Sprintf(`end_s":%d.5`, start+2), 1)
		if start == 0 {
			return line
		}
		return strings.Replace(line, fmt.Sprintf(`start_s":%d`, start), fmt.Sprintf(`start_s":%d.5`, start), 1)
	}
	split := func(texts ...string) ([][]*Line, error) {
		lines, _, _ := Read(strings.NewReader(strings.Join(texts, "\n")), "f")
		_, runs, err := Split(lines)
		return runs, err
	}
	runs, err := split(intervalLine(0), intervalLine(2), later(0), intervalLine(4), later(2), later(4), intervalLine(6))
	if err != nil || len(runs) != 2 || len(runs[0]) != 4 || len(runs[1]) != 3 || runs[1][2].EndS != 6.5 {
		t.Errorf("%v, %v", runs, err)
	}
	if _, err := split(intervalLine(0), intervalLine(0), intervalLine(2), intervalLine(2)); err == nil || !strings.Contains(err.Error(), "f:4") {
		t.Errorf("runs in step: %v", err)
	}
}

func TestEndlessFilesAreRefused(t *testing.T) {
	if _, _, err := Read(strings.NewReader(strings.Repeat("\n", maxLines+1)), "f"); err == nil {
		t.Error("a summary past the limit was read")
	}
	if _, err := ReadBench(strings.NewReader(`{"intervals":[`+strings.Repeat("{},", maxMembers+1)), "f"); !errors.Is(err, errTooLarge) {
		t.Errorf("a bench file past the limit: %v", err)
	}
}

const benchText = `{"format":"aps5-bench/1","commit":"abc","intervals_dropped":3,"intervals":[
{"start_s":0,"end_s":2,"first_present":0,"gpu_busy_ms":9,"frame_us":[10000,10000,25000]},
{"start_s":2,"end_s":4,"first_present":3,"gpu_busy_ms":9,"frame_us":[30000,30000]}
]}`

func TestABenchFileIsReadAsFarAsItGoes(t *testing.T) {
	tests := []struct {
		name, text string
		frames     int
		damaged    bool
		err        string
	}{
		{"whole", benchText, 5, false, ""},
		{"cut", benchText[:len(benchText)-12], 3, true, ""},
		{"cut early", benchText[:90], 0, false, "no whole interval"},
		{"a later version", strings.Replace(benchText, "/1", "/2", 1), 0, false, `has the format "aps5-bench/2"`},
	}
	for _, test := range tests {
		bench, err := ReadBench(strings.NewReader(test.text), "f")
		if test.err != "" {
			if err == nil || !strings.Contains(err.Error(), test.err) {
				t.Errorf("%s: the error is %v", test.name, err)
			}
			continue
		}
		if err != nil || len(bench.Frames) != test.frames || (bench.Damage != nil) != test.damaged ||
			bench.Dropped != 3 || *bench.Lines[0].GPUBusy != 3e6 || !slices.Equal(bench.Hitches, []int{2}) {
			t.Errorf("%s: %+v, %v", test.name, bench, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(intervalLine(0))
	f.Add(benchText)
	f.Fuzz(func(t *testing.T, text string) {
		lines, _, _ := Read(strings.NewReader(text), "f")
		if bench, err := ReadBench(strings.NewReader(text), "f"); err == nil {
			lines = append(lines, bench.Lines...)
		}
		for _, line := range lines {
			if line.Presents <= 0 || line.Window.Length <= 0 || line.Frame.P99 <= 0 {
				t.Fatalf("accepted %+v", line)
			}
		}
	})
}
