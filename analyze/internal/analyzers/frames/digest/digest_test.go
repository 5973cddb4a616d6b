package digest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/trace"
)

const millisecond = 1_000_000

// script writes a trace whose times are in milliseconds.
type script struct{ events []string }

func (s *script) slice(tid int, name string, start, length int) {
	const event = `{"ph":"X","pid":1,"tid":%d,"name":%q,"ts":%d,"dur":%d}`
	s.events = append(s.events, fmt.Sprintf(event, tid, name, 1000*start, 1000*length))
}

// frames adds 11 frames of 10 ms that draw for 4. The sixth lasts 50 ms, and starts at 50.
func (s *script) frames() {
	for i, start := 0, 0; i < 11; i++ {
		length := 10
		if i == 5 {
			length = 50
		}
		s.slice(1, "frame", start, length)
		s.slice(1, "draw", start, 4)
		start += length
	}
}

func (s *script) digest(t *testing.T) *Digest {
	t.Helper()
	read, err := trace.Read(strings.NewReader("[" + strings.Join(s.events, ",") + "]"))
	if err != nil {
		t.Fatal(err)
	}
	d, err := New(read, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAHitchIsLaidToTheSliceThatGrew(t *testing.T) {
	var s script
	s.frames()
	s.slice(1, "load", 55, 40)
	s.slice(2, "compress", 0, 150) // it runs through every frame, and slows none
	d := s.digest(t)
	if d.Stats.Count != 11 || d.Stats.Hitches != 1 || d.Stats.P50 != 10*millisecond {
		t.Fatalf("got %+v", d.Stats)
	}
	for i, cause := range d.Causes() {
		switch {
		case i != 5 && cause.Reason != Ordinary:
			t.Errorf("frame %d is laid to %q", i, cause.Reason)
		case i == 5 && (cause.Reason != Working || cause.Slice != "load" || cause.Excess != 40*millisecond):
			t.Errorf("the hitch is laid to %+v", cause.Suspect)
		}
	}
}

func TestRecursionCountsOnceInANamesInclusiveTime(t *testing.T) {
	var s script
	s.slice(1, "walk", 0, 10)
	s.slice(1, "walk", 2, 6)
	s.slice(1, "read", 3, 2)
	s.slice(2, "walk", 0, 1)
	walk := s.digest(t).Totals[0]
	if walk.Count != 3 || walk.Inclusive != 11*millisecond || walk.Self != 9*millisecond {
		t.Errorf("got %+v", walk)
	}
}

func TestOnlyTheLastPartOfANameMakesItAWait(t *testing.T) {
	for name, want := range map[string]Kind{
		"Driver.WorkerWait": Idle, "Driver.WorkerWait.queue": Idle, "GpuMutex.wait.draw": Wait,
		"Driver.Packet.WaitRegMem": Wait, "Waiter.Draw": Work,
	} {
		if got := KindOf(name); got != want {
			t.Errorf("%s is of the kind %d, want %d", name, got, want)
		}
	}
}
