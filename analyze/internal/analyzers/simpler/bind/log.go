package bind

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/units"
)

// Sign is in every line of a phase.
const Sign = "bind phase="

// reach is how many lines back a span looks for its phases.
const reach = 256

var grammar = sync.OnceValue(func() (p struct{ phase, span *regexp.Regexp }) {
	p.phase = regexp.MustCompile(Sign + `(\w{1,64}) start_ns=(\d{1,18}) dur_ns=(\d{1,18})(?:\s|$)`)
	p.span = regexp.MustCompile(
		`pid=(\d+) tid=\d+ inv=\d+ hid=(\w+) depth=\d+ name=\S+\.bind ts=(\d{1,18}) dur=(\d{1,18})`)
	return p
})

// Log gathers the lines of phases. They carry no pid, so the span of the bind, which
// is printed after them, tells whose they are. The zero value is ready.
type Log struct {
	pending  []phase
	binds    []ownedBind
	hasSpans bool
	mixed    int // lines that could be of either of two processes
}

type owner struct{ testCase, pid, callable string }

type ownedBind struct {
	owner
	phases bind
}

// Phase takes in a line that has Sign.
func (l *Log) Phase(line []byte) {
	for _, m := range grammar().phase.FindAllSubmatch(line, -1) {
		start := integer(m[2])
		l.pending = append(l.pending, phase{Name: string(m[1]), Start: start, End: start + integer(m[3])})
	}
}

// Span takes in a line of markers.
func (l *Log) Span(testCase string, line []byte) {
	if len(l.pending) == 0 || !bytes.Contains(line, []byte(".bind ts=")) {
		return
	}
	for _, m := range grammar().span.FindAllSubmatch(line, -1) {
		l.hasSpans = true
		start := integer(m[3])
		end := start + integer(m[4])
		var own bind
		from := max(0, len(l.pending)-reach)
		others := slices.DeleteFunc(l.pending[from:], func(p phase) bool {
			within := p.Start >= start && p.End <= end
			if within {
				own = append(own, p)
			}
			return within
		})
		l.pending = l.pending[:from+len(others)]
		if len(split(own)) == 1 {
			l.binds = append(l.binds, ownedBind{owner{testCase, string(m[1]), string(m[2])}, own})
		} else {
			l.mixed += len(own)
		}
	}
}

// split begins a new bind wherever a phase comes again.
func split(phases []phase) []bind {
	var binds []bind
	seen := map[string]bool{}
	for _, p := range phases {
		if len(binds) == 0 || seen[p.Name] {
			binds = append(binds, nil)
			clear(seen)
		}
		seen[p.Name] = true
		binds[len(binds)-1] = append(binds[len(binds)-1], p)
	}
	return binds
}

// Results has one for each case, process and callable, without the first binds of each.
func (l *Log) Results(warmup int) []analyzer.Result {
	if !l.hasSpans {
		l.binds = lists.Map(split(l.pending), func(phases bind) ownedBind { return ownedBind{phases: phases} })
		l.pending = nil
	}
	var results []analyzer.Result
	for _, ofCase := range lists.GroupBy(l.binds, func(b ownedBind) string { return b.testCase }) {
		// Pids and hashes change from run to run, so the labels count them.
		var pids, callables spans.Names
		for _, b := range ofCase {
			pids.InternString(b.pid)
			callables.InternString(b.callable)
		}
		for _, own := range lists.GroupBy(ofCase, func(b ownedBind) owner { return b.owner }) {
			if len(own) <= warmup {
				continue
			}
			result := summarize(lists.Map(own[warmup:], func(b ownedBind) bind { return b.phases }))
			result.Label("case", own[0].testCase)
			if pids.Len() > 1 {
				result.Label("process", fmt.Sprint(pids.InternString(own[0].pid)))
			}
			if callables.Len() > 1 {
				result.Label("callable", fmt.Sprint(callables.InternString(own[0].callable)))
			}
			results = append(results, result)
		}
	}
	if lost := l.mixed + len(l.pending); lost > 0 {
		if len(results) == 0 {
			results = append(results, newResult())
		}
		results[0].Say(incomplete.Of("Left out "+units.Plural(lost, "line")+" of bind phases.",
			"the span of their bind is missing, or two processes printed theirs at once"))
	}
	return results
}

func integer(digits []byte) int64 {
	value, _ := strconv.ParseInt(string(digits), 10, 64) // the pattern has checked it
	return value
}
