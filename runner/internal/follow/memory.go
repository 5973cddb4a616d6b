package follow

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	// Sharing is read only if the peak could be higher by more than one part in doubt.
	doubt = 50
	// Reading it takes about 15 ms for each resident GiB, so these pauses hold it to 1% of one CPU.
	pausePerGiB = 1500 * time.Millisecond
	leastPause  = 100 * time.Millisecond
	// A tree that has just stopped growing is read out of turn, unless mostMisses readings in a row found no new peak.
	mostMisses = 3
	// refresher is how long after its turn sharing is read although the mapped files look as they did before.
	refresher = 2 * time.Second
	// mostParts bounds an execution's record.
	mostParts = 12
)

// share says which of a process's resident pages are its part of the tree's.
type share struct {
	known bool
	// elsewhere is how many of its anonymous bytes count with other processes. What it
	// gains later is new, and so is its own. Mapped pages that it gains may be anybody's.
	elsewhere    int64
	file, shared int64
}

// memory keeps the bounds of a tree's memory, and its peak.
type memory struct {
	peak      int64
	parts     []rundir.MemoryPart // at the peak
	largest   int64
	processes int
	course    course

	// unseen is the most that the lower bound may have missed since sharing was last read.
	unseen   int64
	upper    int64
	nextTurn time.Duration
	misses   int
	// mapped is the most that the resident pages of files added up to at a reading, and distinct the most that
	// they really were. A build maps one compiler again and again, which tells nothing new.
	mapped, distinct int64
}

func (m *memory) read(t *tree, elapsed time.Duration) {
	holders := t.holders()
	if len(holders) == 0 {
		return
	}
	m.processes = max(m.processes, len(holders))
	var resident, mapped int64
	for _, p := range holders {
		resident += p.now.resident()
		mapped += p.now.file
		m.largest = max(m.largest, p.now.resident())
		m.unseen += p.settle()
	}
	lower, _ := m.record(holders)
	// The pages of a process that has ended may live on in others.
	upper := min(resident, lower+m.unseen+t.departed)
	grew := upper-m.upper > upper/(2*doubt)
	m.upper = upper
	isDue := elapsed >= m.nextTurn || !grew && m.misses < mostMisses
	likely := upper
	if mapped-m.mapped <= m.mapped/doubt && elapsed < m.nextTurn+refresher {
		likely = min(upper, resident-mapped+m.distinct)
	}
	if isDue && likely-m.peak > m.peak/doubt {
		before := m.peak
		var distinct int64
		lower, distinct = m.record(readSharing(t, holders))
		m.mapped, m.distinct = max(m.mapped, mapped), max(m.distinct, distinct)
		m.unseen, m.upper, t.departed = 0, lower, 0
		m.nextTurn = elapsed + max(leastPause, time.Duration(float64(pausePerGiB)*float64(resident)/(1<<30)))
		m.misses++
		if m.peak-before > before/doubt {
			m.misses = 0
		}
	}
	m.course.add(elapsed, lower)
}

// settle brings the share up to date, and returns the most that the process may have gained beyond it.
func (p *process) settle() (unseen int64) {
	now, before := p.now, p.before
	if !p.share.known || before.Forked && !now.Forked {
		p.share = share{known: true}
		if now.Forked {
			p.share.elsewhere = now.anonymous
		}
		return p.share.elsewhere + now.file + now.shared
	}
	// A write to an inherited page takes a new one, and shows only as a fault.
	gained := max(0, now.anonymous-before.anonymous)
	copied := max(0, (now.Faults-before.Faults)*int64(os.Getpagesize())-gained)
	freed := max(0, before.anonymous-now.anonymous) // others may still hold these pages
	inCommon := p.share.elsewhere
	p.share.elsewhere = min(p.share.elsewhere, now.anonymous)
	return min(copied+freed, inCommon) + max(0, now.file-before.file) + max(0, now.shared-before.shared)
}

func (p *process) part() rundir.MemoryPart {
	return rundir.MemoryPart{
		PID: p.pid, Name: p.now.name, Anonymous: max(0, p.now.anonymous-p.share.elsewhere),
		File: min(p.share.file, p.now.file), Shared: min(p.share.shared, p.now.shared),
	}
}

// readSharing divides each page among the processes that map it. It returns those whose share still stands: if one
// lets go of its pages meanwhile, those that are read after it get its part as well.
func readSharing(t *tree, holders []*process) []*process {
	for _, p := range holders {
		rollup := t.file(p.pid, "smaps_rollup")
		if size(rollup, "Pss") == 0 {
			continue // it has ended, or is not this user's to read
		}
		p.share.file, p.share.shared = size(rollup, "Pss_File"), size(rollup, "Pss_Shmem")
		// Before Linux 5.3 there is only the sum.
		anonymous := size(rollup, "Pss") - p.share.file - p.share.shared
		p.share.elsewhere = max(0, size(rollup, "Anonymous")-anonymous)
	}
	return slices.DeleteFunc(holders, func(p *process) bool {
		after, found := t.state(p.pid)
		return !found || p.now.resident()-after.resident() > p.now.resident()/doubt
	})
}

// record returns the lower bound and the part of it in files, and keeps it if it is the highest.
func (m *memory) record(holders []*process) (total, file int64) {
	if len(holders) == 0 {
		return 0, 0
	}
	parts := make([]rundir.MemoryPart, len(holders))
	for i, p := range holders {
		parts[i] = p.part()
	}
	// Of each kind the tree holds at least what one member does, even if programs outside it have a share in that.
	topUp := func(resident func(state) int64, field func(*rundir.MemoryPart) *int64) {
		var sum int64
		most := 0
		for i, p := range holders {
			sum += *field(&parts[i])
			if resident(p.now) > resident(holders[most].now) {
				most = i
			}
		}
		lacking := max(0, resident(holders[most].now)-sum)
		*field(&parts[most]) += lacking
		total += sum + lacking
	}
	topUp(func(s state) int64 { return s.file }, func(p *rundir.MemoryPart) *int64 { return &p.File })
	file = total
	topUp(func(s state) int64 { return s.anonymous }, func(p *rundir.MemoryPart) *int64 { return &p.Anonymous })
	topUp(func(s state) int64 { return s.shared }, func(p *rundir.MemoryPart) *int64 { return &p.Shared })
	if total > m.peak {
		m.peak, m.parts = total, parts
	}
	return total, file
}

func (m *memory) result() *rundir.Memory {
	parts := m.parts
	slices.SortStableFunc(parts, func(a, b rundir.MemoryPart) int { return cmp.Compare(b.Total(), a.Total()) })
	if len(parts) > mostParts {
		rest := rundir.MemoryPart{Name: units.Plural(len(parts)-mostParts+1, "other")}
		for _, part := range parts[mostParts-1:] {
			rest.Anonymous += part.Anonymous
			rest.File += part.File
			rest.Shared += part.Shared
		}
		parts = append(parts[:mostParts-1], rest)
	}
	return &rundir.Memory{
		Peak: m.peak, Source: rundir.FromPolling, Processes: m.processes, Parts: parts, Growth: m.course.growth(),
	}
}
