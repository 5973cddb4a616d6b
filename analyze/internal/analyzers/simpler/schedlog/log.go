// Package schedlog reads what simpler's AICPU threads log about themselves.
//
// The threads interleave and no line names its round, so state is kept for
// each thread, and its k-th summary is round k. Percentages are worked out
// again rather than read: those of sub-phases can pass 100.
package schedlog

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// phase is a timed part of a thread's work. Times here are in nanoseconds.
type phase struct {
	name  string // a sub-phase is "parent.name"
	time  float64
	wait  float64 // of time, spent waiting for a lock or for room
	isSub bool
}

// block is what one thread logged about one round.
type block struct {
	actor
	round, position int
	total, wall     float64 // the phases summed, and the loop's wall time; zero if not logged
	loops, tasks    int64
	profiled        bool // it has a heading, under which phases come
	phases          []phase
	timedOut        bool
}

// actor is a thread in one role. Its rounds count from 0.
type actor struct {
	thread       int
	orchestrator bool
}

// Log holds the blocks of one case on one chip.
type Log struct {
	blocks []block // in the order of their last lines
	lost   int     // blocks whose last line never came
	open   map[int]block
	rounds map[actor]int
}

// New gives an empty log.
func New() *Log { return &Log{open: map[int]block{}, rounds: map[actor]int{}} }

type patterns struct{ thread, wall, breakdown, phase, wait, summary, orchestrator, orchWall *regexp.Regexp }

var grammar = sync.OnceValue(func() patterns {
	const us = `(\d{1,15}(?:\.\d+)?)us`
	return patterns{
		thread:    regexp.MustCompile(`^(\d{1,6}):`),
		wall:      regexp.MustCompile(`^ sched_start=\d+ sched_end(\(timeout\))?=\d+ sched_cost=` + us),
		breakdown: regexp.MustCompile(`^ === Scheduler Phase Breakdown: total=` + us),
		phase:     regexp.MustCompile(`^( {2,})([\w+/]+) *: *` + us + `(.*)`),
		wait:      regexp.MustCompile(`\bwait=` + us),
		summary: regexp.MustCompile(`^ Scheduler summary: total_time=` + us +
			`, loops=(\d{1,18}), tasks_scheduled=(\d{1,18})`),
		orchestrator: regexp.MustCompile(`^ === Orchestrator Profiling: (\d{1,18}) tasks, total=` + us),
		orchWall:     regexp.MustCompile(`^ orch_start=\d+ orch_end=\d+ orch_cost=` + us),
	}
})

const threadWord = "Thread "

// MayHold is a quick test that lets most other lines go by.
func MayHold(line []byte) bool {
	return bytes.Contains(line, []byte(threadWord)) && bytes.Contains(line, []byte("us"))
}

// Line takes in a line with any prefix, at some position in its file. Two threads may have written on it.
func (l *Log) Line(line []byte, position int) {
	for _, text := range strings.Split(string(line), threadWord)[1:] {
		if head := grammar().thread.FindStringSubmatch(text); head != nil {
			l.message(int(integer(head[1])), text[len(head[0]):], position)
		}
	}
}

func (l *Log) message(thread int, text string, position int) {
	g, b := grammar(), l.open[thread]
	b.thread, b.position = thread, position
	if m := g.phase.FindStringSubmatch(text); m != nil && b.profiled {
		b.addPhase(m[2], len(m[1]) > 3, nanoseconds(m[3]), m[4])
		l.open[thread] = b
	} else if m := g.wall.FindStringSubmatch(text); m != nil {
		l.abandon(b)
		l.open[thread] = block{wall: nanoseconds(m[2]), timedOut: m[1] != ""}
	} else if g.breakdown.MatchString(text) {
		l.abandon(b)
		b = l.open[thread] // the line of its wall time comes first
		b.profiled = true
		l.open[thread] = b
	} else if m := g.summary.FindStringSubmatch(text); m != nil {
		b.total, b.loops, b.tasks = nanoseconds(m[1]), integer(m[2]), integer(m[3])
		b.orchestrator = false
		l.blocks = append(l.blocks, l.close(b))
	} else if m := g.orchestrator.FindStringSubmatch(text); m != nil {
		l.abandon(b)
		b = block{actor: actor{thread, true}, tasks: integer(m[1]), total: nanoseconds(m[2]), profiled: true}
		l.open[thread] = b
	} else if m := g.orchWall.FindStringSubmatch(text); m != nil {
		b.wall, b.orchestrator = nanoseconds(m[1]), true
		l.blocks = append(l.blocks, l.close(b))
	}
}

// abandon drops a block that has a heading and is still open when the next begins.
// Its round is counted, so that the later ones keep their numbers.
func (l *Log) abandon(b block) {
	if b.profiled {
		l.close(b)
		l.lost++
	}
}

func (l *Log) close(b block) block {
	b.round = l.rounds[b.actor]
	l.rounds[b.actor]++
	delete(l.open, b.thread)
	return b
}

func (b *block) addPhase(name string, isSub bool, time float64, extra string) {
	p := phase{name: strings.Clone(name), time: time, isSub: isSub}
	if isSub && len(b.phases) > 0 {
		parent, _, _ := strings.Cut(b.phases[len(b.phases)-1].name, ".")
		p.name = parent + "." + name
	}
	if m := grammar().wait.FindStringSubmatch(extra); m != nil {
		p.wait = nanoseconds(m[1])
	}
	b.phases = append(b.phases, p)
}

func (b block) hasPhases() bool { return len(b.phases) > 0 }

// Profiled reports whether some thread gave phases, as only a build with profiling does.
func (l *Log) Profiled() bool { return slices.ContainsFunc(l.blocks, block.hasPhases) }

func nanoseconds(microseconds string) float64 {
	value, _ := strconv.ParseFloat(microseconds, 64) // the pattern has checked it
	return math.Round(value * 1000)
}

func integer(digits string) int64 {
	value, _ := strconv.ParseInt(digits, 10, 64) // the pattern has checked it
	return value
}
