package switches

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/rundir"
)

// longestLine has room for the longest command line that Linux takes, escaped.
const longestLine = 64 << 20

func (b *builder) open(lines io.Reader) error {
	b.lines = bufio.NewScanner(lines)
	b.lines.Buffer(nil, longestLine)
	b.readLine()
	return rundir.CheckFormat(b.next.Format, rundir.WallFormat, b.Cut)
}

func (b *builder) readLine() {
	b.next = rundir.WallLine{}
	if b.lines.Scan() {
		b.Cut = json.Unmarshal(b.lines.Bytes(), &b.next)
	} else {
		b.Cut = cmp.Or(b.lines.Err(), errors.New("its last line is missing"))
	}
	if b.Cut != nil {
		b.lines = nil
	}
}

// catchUp applies the lines up to a time.
func (b *builder) catchUp(time int64) {
	for b.lines != nil && b.next.Time <= time && b.pauses < mostPauses {
		line := b.next
		if line.Format == 0 {
			b.advance(line.Time)
		}
		if line.End {
			b.lines, b.ended, b.Full = nil, true, line.Full
			return
		}
		if line.TID > 0 {
			b.apply(b.threadOf(line.PID, line.TID), line)
		}
		b.readLine()
	}
}

func (b *builder) apply(t *thread, line rundir.WallLine) {
	p := t.Process
	if line.Command != nil {
		p.Programs[len(p.Programs)-1].Command = line.Command
	}
	// A parent is listed before its children, so no process becomes its own ancestor.
	if parent := b.processes[line.Parent]; parent != nil && parent != p && p.Parent == nil && p.Children == nil {
		p.Parent = parent
		parent.Children = append(parent.Children, p)
	}
	if line.Wait != nil && !t.known {
		b.pause(t, b.Start, b.unseen)
	}
	if line.Wait != nil && t.off {
		t.sighted = &line
	}
	if line.Delay != nil {
		t.settle(*line.Delay, line.Time)
	}
	if line.Ran > 0 && t.off && t.settled == len(t.ended()) {
		t.charge(line.Ran)
	}
}

// settle takes a reading of the run delay. What that has gained, less the time in which the thread was preempted,
// lies at the ends of the waits since the last reading. Usually there is one, and then its wake-up is exact.
func (t *thread) settle(delay, now int64) {
	ended := t.ended()
	late, blocked := delay-t.delay, int64(0)
	var waits []*observed.Pause
	for i := t.settled; i < len(ended) && t.hasDelay; i++ {
		pause := &ended[i]
		late -= pause.End - pause.Woken
		if pause.Wait != nil {
			waits = append(waits, pause)
			blocked += pause.Woken - pause.Start
		}
	}
	// When the kernel moves a runnable thread to another CPU, it books the delay so far. Such a
	// reading has more than the waits can hold, and the rest is of the pause that has not ended.
	const noise = 200e3
	if excess := late - blocked; t.hasDelay && t.off && excess > noise && excess < now-t.Pauses[len(ended)].Start {
		return
	}
	t.delay, t.hasDelay, t.settled = delay, true, len(ended)
	wakeEarlier(waits, late)
	if len(waits) == 1 {
		waits[0].Timed = true
	}
}

// charge takes a reading of a blocked thread's CPU time. The kernel leaves the time that an idle CPU takes
// to wake out of the run delay, and charges it as CPU time. So what the records do not show of that is runnable time.
func (t *thread) charge(ran int64) {
	ended, now := t.ended(), t.Pauses[len(t.Pauses)-1].Start
	since, unrecorded := t.chargedAt, ran-t.charged-(now-t.chargedAt)
	t.charged, t.chargedAt = ran, now
	var waits []*observed.Pause
	for i := len(ended) - 1; since > 0 && i >= 0 && ended[i].Start >= since; i-- {
		if ended[i].Merged > 0 {
			return
		}
		unrecorded += ended[i].End - ended[i].Start
		if ended[i].Wait != nil {
			waits = append(waits, &ended[i])
		}
	}
	wakeEarlier(waits, unrecorded)
}

// wakeEarlier shares a time equally among the ends of some waits, as far as their lengths allow.
func wakeEarlier(waits []*observed.Pause, time int64) {
	slices.SortFunc(waits, func(a, b *observed.Pause) int { return cmp.Compare(a.Woken-a.Start, b.Woken-b.Start) })
	for i, pause := range waits {
		share := min(max(time, 0)/int64(len(waits)-i), pause.Woken-pause.Start)
		pause.Woken -= share
		time -= share
	}
}
