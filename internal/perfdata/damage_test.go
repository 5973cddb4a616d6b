package perfdata

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func words(values ...uint64) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint64(data, value)
	}
	return data
}

func recordOf(kind uint64, values ...uint64) []byte {
	return append(words(kind|modeUser<<32|uint64(8+8*len(values))<<48), words(values...)...)
}

// stream is a recording in pipe mode with a sample at each time.
func stream(times ...uint64) []byte {
	data := append([]byte(magic), words(pipeHeaderSize)...)
	data = append(data, recordOf(recordAttr, typeSoftware|smallestAttr<<32, 0, 1000, HasIP|HasTime|HasChain, 0, 0, 0, 0)...)
	for _, time := range times {
		data = append(data, recordOf(recordSample, 0x1000, time, 2, markerUser, 0x1000)...)
	}
	return data
}

func timesIn(data []byte) (times []uint64, cut error) {
	r, err := New(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		err = r.Samples(context.Background(), func(s *Sample) { times = append(times, s.Time) })
	}
	if err != nil {
		return nil, err
	}
	return times, r.Cut
}

func TestSmallRecordsWithoutRoundsDoNotAllWait(t *testing.T) {
	const count = maxQueue + 1000
	data := append(stream(), bytes.Repeat(recordOf(recordSample, 0x1000, 5, 0), count)...)
	r, err := New(bytes.NewReader(data), int64(len(data)))
	testenv.Must(t, err)
	d, seen, longest := &decoder{Recording: r}, 0, 0
	d.visit = func(*Sample) {
		seen++
		longest = max(longest, len(d.queue))
	}
	testenv.Must(t, d.run(t.Context()))
	if seen != count || longest > maxQueue+1 {
		t.Errorf("%d samples, of which %d waited at once", seen, longest)
	}
}

func TestACutStreamGivesItsWholeSamplesInOrder(t *testing.T) {
	const sampleSize = 48
	rapid.Check(t, func(t *rapid.T) {
		data := stream(rapid.SliceOf(rapid.Uint64Range(1, 1000)).Draw(t, "times")...)
		kept := rapid.IntRange(0, len(data)-len(stream())).Draw(t, "kept")
		times, cut := timesIn(data[:len(stream())+kept])
		if len(times) != kept/sampleSize || (cut != nil) != (kept%sampleSize != 0) {
			t.Fatalf("%d samples and %v from %d bytes", len(times), cut, kept)
		}
		for i := 1; i < len(times); i++ {
			if times[i] < times[i-1] {
				t.Fatalf("out of order: %v", times)
			}
		}
	})
}

func TestALaterMappingReplacesWhatItOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var space Space
		want := map[uint64]uint64{}
		for i := range rapid.Uint64Range(1, 8).Draw(t, "count") {
			start := rapid.Uint64Range(0, 30).Draw(t, "start")
			m := &Mapping{Start: start, End: start + rapid.Uint64Range(0, 10).Draw(t, "size"), Offset: 100 * (i + 1)}
			space.add(m)
			for address := m.Start; address < m.End; address++ {
				want[address] = m.Offset + address - start
			}
		}
		for address := range uint64(45) {
			if m := space.Find(address); (m == nil) != (want[address] == 0) || m != nil && m.OffsetOf(address) != want[address] {
				t.Fatalf("%d is in %+v, want offset %d", address, m, want[address])
			}
		}
	})
}

func FuzzRecording(f *testing.F) {
	f.Add(stream(3, 1, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := New(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		_ = r.Samples(t.Context(), func(s *Sample) {
			if s.KernelFrames > len(s.Chain) || r.Events[s.Event.Index] != s.Event {
				t.Errorf("the sample is at odds with itself: %+v", s)
			}
			if m := s.Mapping; m != nil && (s.IP < m.Start || s.IP >= m.End) {
				t.Errorf("%#x is not in %+v", s.IP, m)
			}
		})
	})
}

func TestTurnsAreSortedAsAStableSortWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var turns []turn
		for i, time := range rapid.SliceOf(rapid.Uint64Range(0, 20)).Draw(t, "times") {
			turns = append(turns, turn{time, i})
		}
		want := slices.SortedStableFunc(slices.Values(turns), func(a, b turn) int { return cmp.Compare(a.time, b.time) })
		if sortTurns(turns, nil); !slices.Equal(turns, want) {
			t.Fatalf("got %v, want %v", turns, want)
		}
	})
}
