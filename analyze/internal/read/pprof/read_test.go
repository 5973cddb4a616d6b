package pprof

import (
	"bytes"
	"slices"
	"testing"

	"github.com/google/pprof/profile"
	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func encoded(kind, unit string, values ...int64) []byte {
	function := &profile.Function{ID: 1, Name: "f"}
	location := &profile.Location{ID: 1, Line: []profile.Line{{Function: function}}}
	made := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: kind, Unit: unit}},
		Function:   []*profile.Function{function}, Location: []*profile.Location{location},
	}
	for _, value := range values {
		made.Sample = append(made.Sample, &profile.Sample{Value: []int64{value}, Location: made.Location})
	}
	var data bytes.Buffer
	_ = made.WriteUncompressed(&data) // a Buffer never fails
	return data.Bytes()
}

func TestOnlyCPUTimeIsTakenForCPUTime(t *testing.T) {
	for _, want := range []observed.Event{
		{Name: "cpu", OfTime: true},
		{Name: "cpu-clock:u", OfTime: true, UserOnly: true},
		{Name: "cpu_core/cycles/P", OfTime: true},
		{Name: "stalled-cycles-backend"},
		{Name: "delay"},
	} {
		p, err := Parse(encoded(want.Name, "seconds"))
		if err != nil {
			t.Fatal(err)
		}
		want.Unit = "ns"
		if got := p.Event(0); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestWrittenValuesAreReadBackInNanoseconds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.Int64Range(1, 1<<30)).Draw(t, "microseconds")
		data := encoded("cpu", "microseconds", values...)
		p, err := Parse(data)
		if err != nil || !Recognize(data) {
			t.Fatalf("it is not recognized, or %v", err)
		}
		var got []int64
		err = p.Samples(0)(func(s *observed.Sample) { got = append(got, s.Weight/1000) })
		if err != nil || !slices.Equal(got, values) {
			t.Fatalf("got %v and %v", got, err)
		}
	})
}

func FuzzSamples(f *testing.F) {
	f.Add(encoded("samples", "count", 1, 0, 2))
	f.Add(encoded("cpu", "seconds", 1<<40))
	f.Add(encoded("cpu", "count", 5, -1))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil {
			return
		}
		var sum int64
		_ = p.Samples(0)(func(s *observed.Sample) {
			sum += s.Weight
			if s.Weight <= 0 || sum < 0 || len(s.Stack) == 0 || p.Count() < 0 {
				t.Fatalf("%d frames weigh %d of %d", len(s.Stack), s.Weight, sum)
			}
		})
	})
}

func TestACommentKeepsTwoPackagesApart(t *testing.T) {
	made := &profile.Profile{SampleType: []*profile.ValueType{{Type: "cpu"}}}
	want := []string{"json/__init__.py", "re/__init__.py"}
	for i, name := range want {
		mapping := &profile.Mapping{ID: uint64(i + 1), File: "/usr/lib/python3.11/" + name}
		location := &profile.Location{ID: mapping.ID, Mapping: mapping}
		made.Mapping = append(made.Mapping, mapping)
		made.Location = append(made.Location, location)
		made.Sample = append(made.Sample, &profile.Sample{Value: []int64{1}, Location: []*profile.Location{location}})
		made.Comments = append(made.Comments, NameKey(mapping)+"="+name)
	}
	var data bytes.Buffer
	_ = made.WriteUncompressed(&data) // a Buffer never fails
	p, err := Parse(data.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = p.Samples(0)(func(s *observed.Sample) { got = append(got, s.Stack[0].Module.Name) })
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
