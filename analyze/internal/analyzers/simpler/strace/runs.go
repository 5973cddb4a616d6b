package strace

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// process is one life of a pid. In containers, every run has the same pids.
type process struct {
	pid      int64
	previous *process // the one that had the pid before
	// Nearly all invocations come in the order of their numbers, and need no hashing.
	inOrder   []*invocation
	late      map[int64]*invocation
	highest   int64 // of their numbers
	hasRounds bool  // one of them has ended

	firstLine, lastLine int   // as Position counts
	start, end          int64 // the host's time of its spans; start is after end while it has none
	// Processes that were alive together share a group, and the groups of one test share a run. Both count from 1.
	group, run int
}

// Position is how far the log has been read.
func (l *Log) Position() int { return l.parsed + l.anchors }

func (l *Log) processOf(pid int64) *process {
	if l.lastProcess == nil || l.lastProcess.pid != pid {
		l.lastProcess = l.byPID[pid]
	}
	if l.lastProcess == nil {
		return l.newProcess(pid)
	}
	return l.lastProcess
}

func (l *Log) newProcess(pid int64) *process {
	p := &process{
		pid: pid, previous: l.byPID[pid], late: map[int64]*invocation{},
		firstLine: l.Position(), start: math.MaxInt64, end: math.MinInt64,
	}
	l.Budget.Spend(processCost)
	l.byPID[pid], l.lastProcess = p, p
	l.processes = append(l.processes, p)
	return p
}

func (p *process) find(inv int64) *invocation {
	if inv > p.highest {
		return nil
	}
	at, found := slices.BinarySearchFunc(p.inOrder, inv, func(in *invocation, inv int64) int {
		return cmp.Compare(in.inv, inv)
	})
	if found {
		return p.inOrder[at]
	}
	return p.late[inv]
}

func (p *process) add(in *invocation) {
	if in.inv < p.highest {
		p.late[in.inv] = in
		return
	}
	p.highest = in.inv
	p.inOrder = append(p.inOrder, in)
}

func (p *process) note(position int, span spans.Span, role role) {
	p.lastLine = position
	if !role.onDevice() {
		p.start, p.end = min(p.start, span.Start), max(p.end, span.End)
	}
}

// Anchor takes in the line with which a process starts its log.
func (l *Log) Anchor(pid int64) {
	l.anchors++
	l.processOf(pid).lastLine = l.Position()
	l.BeginAgain()
}

// BeginAgain says that a test has started. If its case has had rounds, and none follow, the newest run is empty.
func (l *Log) BeginAgain() {
	l.beganAgain, l.caseAgain = true, l.currentCase
}

// isOverBy reports whether a span of a first round is that of a later process with the same pid.
func (p *process) isOverBy(span spans.Span, role role) bool {
	first := p.find(1)
	switch {
	case !p.hasRounds:
		return false
	case first != nil && role == root && len(first.spans) > 1:
		return false // a root comes after its children, and those were not taken for a later process's
	case first != nil && slices.ContainsFunc(first.spans, func(s spans.Span) bool { return s.Name == span.Name }):
		return !slices.Contains(first.spans, span) && (first.ended || span.Name == first.spans[0].Name)
	}
	return (first == nil || first.ended) && !role.onDevice() && (span.Start > p.end || span.End < p.start)
}

// skipsToPrevious reports whether a round does not follow the process's own, but
// those of the process that had its pid, which must then still be writing.
func (p *process) skipsToPrevious(inv int64) bool {
	return p.previous != nil && inv > p.highest+1 && (inv == p.previous.highest || inv == p.previous.highest+1)
}

func (l *Log) refuse(in *invocation) {
	if l.Err == nil {
		l.Err = fmt.Errorf("two processes with the pid %d wrote to it at the same time, and their rounds cannot be "+
			"told apart from inv=%d on; give each a log of its own, or label the lines as srun -l does",
			in.process.pid, in.inv)
	}
}

// group starts a new group at each process that overlaps the earlier ones neither in the log nor in time.
func (l *Log) group() {
	var all process // the extent of the current group
	for _, p := range l.processes {
		isLater := p.firstLine > all.lastLine && (p.start > all.end || p.end < all.start) && !l.OneRun
		if all.group == 0 || isLater || p.previous != nil && p.previous.group == all.group {
			all = process{group: all.group + 1, start: p.start, end: p.end}
		}
		p.group = all.group
		all.lastLine = max(all.lastLine, p.lastLine)
		all.start, all.end = min(all.start, p.start), max(all.end, p.end)
	}
}

// byGroup sorts things of processes into their groups, in the order of those.
func byGroup[Item any](items []Item, processOf func(Item) *process) [][]Item {
	groups := lists.GroupBy(items, func(item Item) int { return processOf(item).group })
	slices.SortFunc(groups, func(a, b []Item) int { return processOf(a[0]).group - processOf(b[0]).group })
	return groups
}

// splitRuns lists the series of each run, and counts the runs. A test may start a
// process for each of its cases, so a new run starts only where a case comes again.
func (l *Log) splitRuns(all []*series) (runs [][]*series) {
	l.group()
	cases := map[string]bool{}
	for _, group := range byGroup(all, func(s *series) *process { return s.process }) {
		if runs == nil || slices.ContainsFunc(group, func(s *series) bool { return cases[s.first.caseName] }) {
			runs = append(runs, nil)
			clear(cases)
		}
		for _, s := range group {
			cases[s.first.caseName] = true
			s.run = len(runs)
			runs[s.run-1] = append(runs[s.run-1], s)
		}
	}
	l.runs = len(runs)
	if l.beganAgain && !l.OneRun && cases[l.caseAgain] {
		l.runs++
	}
	return runs
}

// ShareOut is for cases that were announced apart from the markers. It gives
// each an equal share of its process's rounds, in order, which is right when all
// ran the same --rounds. It does nothing, and reports false, if the rounds do not divide.
func (l *Log) ShareOut(cases []string) bool {
	l.beganAgain = false // the place of their lines says nothing
	l.group()
	groups := byGroup(l.rounds(), func(in *invocation) *process { return in.process })
	if len(cases) == 1 {
		cases = slices.Repeat(cases, len(groups))
	}
	if len(groups) == 0 || len(cases)%len(groups) != 0 {
		return false
	}
	each := len(cases) / len(groups)
	counts := map[*process]int{}
	for _, in := range l.rounds() {
		counts[in.process]++
	}
	for _, count := range counts {
		if count%each != 0 {
			return false
		}
	}
	seen := map[*process]int{}
	for group, rounds := range groups {
		for _, in := range rounds {
			in.caseName = cases[group*each+seen[in.process]*each/counts[in.process]]
			seen[in.process]++
		}
	}
	return true
}

// WriterAt gives the labels of the run and the rank that wrote at a position, or last before it. Each is empty
// where the log has only one. It reports false if several processes were writing. Results must have been called.
func (l *Log) WriterAt(position int) (run, rank string, known bool) {
	var latest *series
	for _, s := range l.series {
		switch {
		case s.firstLine > position || latest != nil && s.process == latest.process:
		case latest != nil && min(s.lastLine, latest.lastLine) >= position:
			return "", "", false
		case latest == nil || s.lastLine > latest.lastLine:
			latest = s
		}
	}
	if latest == nil {
		return "", "", true
	}
	if slices.ContainsFunc(l.series, func(s *series) bool { return s.rank > 0 }) {
		rank = latest.labels["rank"]
	}
	return latest.labels["run"], rank, true
}
