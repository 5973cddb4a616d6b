package switches

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/rundir"
)

const millisecond = 1e6

// story is the records and lines of a recording. A thread's id is its process's, or that plus a digit.
type story struct {
	changes []perfdata.Change
	lines   []rundir.WallLine
}

func threadOf(tid int32) *perfdata.Thread { return &perfdata.Thread{PID: tid / 10 * 10, TID: tid} }

func (s *story) at(milliseconds float64, tid int32, kind perfdata.ChangeKind) {
	s.changes = append(s.changes, perfdata.Change{
		Kind: kind, Time: uint64(milliseconds * millisecond), Thread: threadOf(tid),
	})
}

func (s *story) starts(milliseconds float64, tid, creator int32) {
	s.at(milliseconds, tid, perfdata.Forked)
	s.changes[len(s.changes)-1].Parent = threadOf(creator)
	s.at(milliseconds, tid, perfdata.SwitchedIn)
}

// waits has the thread's run delay read before the wait and after it.
func (s *story) waits(from, to float64, tid int32, wait rundir.Wait, before, after int64) {
	s.at(from, tid, perfdata.Blocked)
	s.at(to, tid, perfdata.SwitchedIn)
	pid := threadOf(tid).PID
	s.lines = append(s.lines,
		rundir.WallLine{Time: int64(from*millisecond) + 1, PID: pid, TID: tid, Wait: &wait, Delay: &before},
		rundir.WallLine{Time: int64(to*millisecond) + 1, PID: pid, TID: tid, Delay: &after})
}

// yields has a thread wait, unseen, until another blocks.
func (s *story) yields(from, to float64, tid, other int32) {
	s.at(from, tid, perfdata.Blocked)
	s.at(to, other, perfdata.Blocked)
	s.at(to, tid, perfdata.SwitchedIn)
}

func (s *story) read(t testing.TB) *observed.Schedule { return s.readWithin(t, roomyPauses) }

func (s *story) readWithin(t testing.TB, room int) *observed.Schedule {
	slices.SortStableFunc(s.changes, func(a, b perfdata.Change) int { return int(a.Time) - int(b.Time) })
	slices.SortStableFunc(s.lines, func(a, b rundir.WallLine) int { return int(a.Time - b.Time) })
	text := bytes.NewBufferString(`{"format":1}` + "\n")
	for _, line := range s.lines {
		_ = json.NewEncoder(text).Encode(line)
	}
	b := newBuilder()
	b.room = room
	if err := b.open(text); err != nil {
		t.Fatal(err)
	}
	for _, change := range s.changes {
		b.change(change)
	}
	b.finish()
	return b.Schedule
}

// pathOf spells the steps in order of time, each as its thread, its state and its milliseconds.
func pathOf(s *observed.Schedule) string {
	var steps []string
	observed.NewWakers(s).Path(s.Last(), s.Window, func(step observed.Step) {
		what := string(step.State)
		if step.State == observed.Blocked {
			what = step.Wait().Kind
		}
		if step.WakerUnknown {
			what += "?"
		}
		steps = append(steps, fmt.Sprint(step.Life.TID, " ", what, " ", float64(step.Duration())/millisecond))
	})
	slices.Reverse(steps)
	return strings.Join(steps, ", ")
}

func TestThePathCrossesToWhoeverEndedAWait(t *testing.T) {
	lock := rundir.Wait{Kind: rundir.WaitLock, Call: "futex", Object: "0x1"}
	sleep := rundir.Wait{Kind: rundir.WaitSleep, Call: "nanosleep"}
	child := rundir.Wait{Kind: rundir.WaitChild, Call: "wait4"}
	for name, c := range map[string]struct {
		tell func(*story)
		want string
	}{
		"the holder of a lock, at the measured wake-up, and not a busy thread": {func(s *story) {
			s.starts(2, 11, 10)
			s.starts(2, 12, 10)
			s.waits(3, 50, 11, sleep, 0, 0)
			s.waits(10, 70, 10, lock, 0, 10*millisecond)
			s.at(60, 11, perfdata.Exited)
			s.at(100, 12, perfdata.Exited)
		}, "10 running 1, 11 running 1, 11 sleep 47, 11 running 10, 10 runnable 10, 10 running 30"},
		"nobody, where two threads fit alike": {func(s *story) {
			s.starts(2, 11, 10)
			s.starts(2, 12, 10)
			s.waits(10, 70, 10, lock, 0, 0)
			s.at(100, 11, perfdata.Exited)
			s.at(100, 12, perfdata.Exited)
		}, "10 running 9, 10 lock? 60, 10 running 30"},
		"of two such threads, the one that is preempted with the mutex in its hands": {func(s *story) {
			s.starts(2, 11, 10)
			s.starts(2, 12, 10)
			s.waits(10, 70, 10, lock, 0, 0)
			s.at(69.99, 12, perfdata.Preempted)
			s.at(70.01, 10, perfdata.Blocked)
			s.at(70.02, 12, perfdata.SwitchedIn)
			s.at(71, 10, perfdata.SwitchedIn)
			s.at(100, 11, perfdata.Exited)
			s.at(100, 12, perfdata.Exited)
		}, "10 running 1, 12 running 67.99, 10 runnable 0.01, 10 running 0.01, 10 ? 0.99, 10 running 29"},
		"nobody, where the wait timed out": {func(s *story) {
			s.starts(2, 11, 10)
			s.waits(10, 70, 10, rundir.Wait{Kind: rundir.WaitLock, Timeout: 60 * millisecond}, 0, 0)
			s.at(100, 11, perfdata.Exited)
		}, "10 running 9, 10 sleep 60, 10 running 30"},
		"the process that ran just during two waits too brief to be seen": {func(s *story) {
			s.starts(2, 20, 10)
			s.waits(3, 50, 20, sleep, 0, 0)
			s.yields(50, 50.125, 10, 20)
			s.at(50.25, 20, perfdata.SwitchedIn)
			s.yields(50.25, 50.375, 10, 20)
		}, "10 running 1, 20 running 1, 20 sleep 47, 20 running 0.125, 20 ? 0.125, 20 running 0.125, " +
			"10 running 49.625"},
		"nobody, where a process fits only one such wait": {func(s *story) {
			s.starts(2, 20, 10)
			s.waits(3, 50, 20, sleep, 0, 0)
			s.yields(50, 50.125, 10, 20)
		}, "10 running 49, 10 ? 0.125, 10 running 49.875"},
		"a job in the background, from which the path starts": {func(s *story) {
			s.starts(2, 20, 10)
			s.waits(3, 149, 20, rundir.Wait{Kind: rundir.WaitSleep, Timeout: 146 * millisecond}, 0, 0)
			s.at(150, 20, perfdata.Exited)
		}, "10 running 1, 20 running 1, 20 sleep 146, 20 running 1"},
		"the root, whose last signal has a job in the background clean up": {func(s *story) {
			s.starts(2, 20, 10)
			s.waits(3, 99, 20, rundir.Wait{Kind: rundir.WaitSleep, Timeout: 900 * millisecond}, 0, 0)
			s.at(150, 20, perfdata.Exited)
		}, "10 running 98, 20 running 51"},
		"the child, after whose exit a wait that was not seen took long to get a CPU": {func(s *story) {
			s.starts(2, 20, 10)
			s.at(3, 10, perfdata.Blocked)
			s.at(90, 20, perfdata.Exited)
			s.at(94, 10, perfdata.SwitchedIn)
		}, "10 running 1, 20 running 88, 20 running 4, 10 running 6"},
		"nobody, and at the moment before the CPU time that the records lack": {func(s *story) {
			s.waits(11, 20, 10, sleep, 0, 0)
			s.lines[0].Ran = 10 * millisecond
			s.waits(30, 40, 10, sleep, 0, 0)
			s.lines[2].Ran = 22 * millisecond
		}, "10 running 10, 10 sleep 7, 10 runnable 2, 10 running 10, 10 sleep 10, 10 running 60"},
		"nobody, where a thread that only computes had the CPU during such a wait": {func(s *story) {
			s.starts(2, 11, 10)
			s.at(3, 11, perfdata.Preempted)
			s.at(50, 10, perfdata.Blocked)
			s.at(50, 11, perfdata.SwitchedIn)
			s.at(50.125, 11, perfdata.Preempted)
			s.at(50.125, 10, perfdata.SwitchedIn)
			s.at(100, 11, perfdata.Exited)
		}, "10 running 49, 10 ? 0.125, 10 running 49.875"},
		"nobody, and not by a delay that was booked when the thread was moved": {func(s *story) {
			s.waits(2, 3, 10, sleep, 0, 0)
			s.at(10, 10, perfdata.Blocked)
			s.at(11, 10, perfdata.SwitchedIn)
			s.at(12, 10, perfdata.Preempted)
			s.lines = append(s.lines,
				rundir.WallLine{Time: 20 * millisecond, PID: 10, TID: 10, Delay: new(int64(5 * millisecond))})
			s.at(30, 10, perfdata.SwitchedIn)
		}, "10 running 1, 10 sleep 1, 10 running 7, 10 ? 1, 10 running 1, 10 runnable 18, 10 running 70"},
		"the only child, though the delay puts the wake-up before its exit": {func(s *story) {
			s.starts(2, 20, 10)
			s.waits(10, 70, 10, child, 0, 5*millisecond)
			s.at(69, 20, perfdata.Exited)
		}, "10 running 1, 20 running 67, 10 runnable 1, 10 running 30"},
		"the waiter again, where a busy child ends as soon as it is waited for": {func(s *story) {
			s.starts(2, 20, 10)
			s.waits(3, 89, 10, sleep, 0, 0)
			s.waits(90, 92, 10, child, 0, 0)
			s.at(91, 20, perfdata.Exited)
		}, "10 running 2, 10 sleep 86, 10 running 1, 20 running 1, 20 running 1, 10 running 8"},
		"the parent, whose signal has a child shut down": {func(s *story) {
			s.starts(2, 20, 10)
			s.waits(3, 60, 20, rundir.Wait{Kind: rundir.WaitSocket, Call: "accept"}, 0, 0)
			s.waits(4, 59, 10, sleep, 0, 0)
			s.waits(61, 92, 10, child, 0, 0)
			s.at(92, 20, perfdata.Exited)
		}, "10 running 3, 10 sleep 55, 10 running 1, 20 running 32, 10 running 8"},
		"the child that ended last": {func(s *story) {
			s.starts(2, 20, 10)
			s.starts(3, 30, 10)
			s.waits(10, 70, 10, child, 0, 0)
			s.at(40, 30, perfdata.Exited)
			s.at(69, 20, perfdata.Exited)
		}, "10 running 1, 20 running 67, 20 running 1, 10 running 30"},
		"nobody, where the waiter itself ends the process, and a busy thread dies first": {func(s *story) {
			s.starts(2, 11, 10)
			s.starts(2, 12, 10)
			s.waits(10, 99.875, 10, lock, 0, 0)
			s.at(99.99, 11, perfdata.Exited)
			s.at(100, 12, perfdata.Exited)
		}, "10 running 9, 10 lock? 89.875, 10 running 0.125"},
		"the thread that ended the process, and not an idle one that died with it": {func(s *story) {
			s.starts(2, 11, 10)
			s.starts(2, 12, 10)
			s.waits(5, 99.92, 12, lock, 0, 0)
			s.waits(10, 99.95, 10, lock, 0, 50e3)
			s.at(99.9, 11, perfdata.Exited)
			s.at(99.94, 12, perfdata.Exited)
		}, "10 running 1, 11 running 97.9, 10 runnable 0.05, 10 running 0.05"},
	} {
		var s story
		s.at(1, 10, perfdata.Executed)
		c.tell(&s)
		s.at(100, 10, perfdata.Exited)
		if got := pathOf(s.read(t)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

// storyOf makes records in any order of kinds, as lost or damaged ones would come.
func storyOf(script []byte) *story {
	var s story
	s.at(1, 10, perfdata.Executed)
	now := 1.0
	tids := []int32{10, 11, 12, 20, 21, 30}
	kinds := []string{rundir.WaitLock, rundir.WaitChild, rundir.WaitPipe, rundir.WaitSleep, rundir.WaitSocket}
	for words := range slices.Chunk(script[:len(script)/3*3], 3) {
		tid, other := tids[words[0]%6], tids[words[0]/6%6]
		now += float64(words[1]%16*(words[1]/16)) / 50
		switch action := words[2] % 12; {
		case action == 0:
			s.starts(now, tid, other)
		case action <= byte(perfdata.Preempted):
			s.at(now, tid, perfdata.ChangeKind(action))
		default:
			wait := rundir.Wait{
				Kind: kinds[action-7], Call: []string{"poll", "vfork"}[words[1]%2], Owner: other, Peers: []int32{other},
			}
			s.waits(now, now+float64(words[2])/10, tid, wait, 0, int64(words[1])*1e4)
		}
	}
	return &s
}

func expectEveryMomentOnce(t *testing.T, script []byte) {
	rooms := []int{roomyPauses, crowd}
	s := storyOf(script).readWithin(t, rooms[len(script)%2])
	for _, life := range s.Lives {
		reached := life.Start
		life.Stretches(observed.Always(), func(stretch observed.Stretch) {
			if stretch.Start != reached {
				t.Fatalf("%v: thread %d goes from %d to %d", script, life.TID, reached, stretch.Start)
			}
			reached = stretch.End
		})
		if reached != life.End {
			t.Fatalf("%v: the states of thread %d end at %d, not %d", script, life.TID, reached, life.End)
		}
	}
	reached := s.End
	observed.NewWakers(s).Path(s.Last(), s.Window, func(step observed.Step) {
		if step.End != reached || step.Duration() == 0 {
			t.Fatalf("%v: the path goes from %d to %+v", script, reached, step)
		}
		reached = step.Start
	})
	if reached != s.Start {
		t.Fatalf("%v: the path starts at %d, not %d", script, reached, s.Start)
	}
}

func TestStatesAndThePathHoldEveryMomentOnce(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 3000 {
		script := make([]byte, size%150)
		_, _ = random.Read(script)
		expectEveryMomentOnce(t, script)
	}
}

func FuzzStatesAndThePathHoldEveryMomentOnce(f *testing.F) {
	f.Add([]byte{1, 200, 0, 6, 200, 7, 1, 200, 3})
	f.Fuzz(expectEveryMomentOnce)
}

func TestLinesOfALaterFormatAreRefused(t *testing.T) {
	err := newBuilder().open(strings.NewReader(`{"format":2}`))
	if err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
