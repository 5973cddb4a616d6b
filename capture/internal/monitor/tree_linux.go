package monitor

import (
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/procstat"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

// spent is what only grows. The kernel adds a process's to its parent's when
// the parent waits for it, so even one that lived between two ticks is counted.
type spent struct {
	cpu time.Duration
	io  rundir.IO
}

func (s spent) plus(other spent, sign int64) spent {
	return spent{s.cpu + time.Duration(sign)*other.cpu, rundir.IO{
		Read: s.io.Read + sign*other.io.Read, Written: s.io.Written + sign*other.io.Written,
		StorageRead:    s.io.StorageRead + sign*other.io.StorageRead,
		StorageWritten: s.io.StorageWritten + sign*other.io.StorageWritten,
	}}
}

type process struct {
	parent, threads int
	ended           bool // a zombie
	rss             int64
	spent           spent
}

// tree follows a process and its descendants in /proc. Not every kernel lists a
// process's children, so each new pid of the host is looked at once.
type tree struct {
	proc fs.FS
	// adopter is the runner's launcher, to which the tree's orphans go. It is
	// 0 for a process that perfrig did not start.
	adopter   int
	members   map[int]process
	strangers map[int]bool
	// departed is what ended processes spent that no member took over, less
	// what the tree had spent before it was watched.
	departed spent
	knowsIO  bool
}

func watchTree(proc fs.FS, target probe.Target) *tree {
	t := &tree{proc: proc, members: map[int]process{}, strangers: map[int]bool{}}
	root, _ := t.stat(target.PID)
	t.members[target.PID] = root
	t.read()
	t.departed = t.departed.plus(t.total(), -1)
	if !target.Running {
		t.adopter = root.parent
	}
	return t
}

// discover sorts the pids that are new into members and strangers.
func (t *tree) discover() {
	entries, _ := fs.ReadDir(t.proc, ".")
	strangers, unsorted := make(map[int]bool, len(t.strangers)), map[int]process{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if _, member := t.members[pid]; err != nil || member {
			continue
		}
		if t.strangers[pid] {
			strangers[pid] = true
		} else if p, found := t.stat(pid); found {
			unsorted[pid] = p
		}
	}
	for grew := true; grew; {
		grew = false
		for pid, p := range unsorted {
			if _, member := t.members[p.parent]; member || p.parent == t.adopter && t.adopter != 0 {
				t.members[pid], grew = process{parent: p.parent}, true
				delete(unsorted, pid)
			}
		}
	}
	for pid := range unsorted {
		strangers[pid] = true
	}
	t.strangers = strangers
}

// read returns nil when nothing of the tree is left.
func (t *tree) read() *rundir.Tree {
	t.discover()
	var sum rundir.Tree
	gone := map[int]process{}
	// Parents have the lower pids. In this order a child that is waited for
	// meanwhile is missed until the next tick, rather than counted twice.
	for _, pid := range slices.Sorted(maps.Keys(t.members)) {
		p, found := t.stat(pid)
		if !found {
			gone[pid] = t.members[pid]
			continue
		}
		p.spent.io = t.readIO(pid, t.members[pid].spent.io)
		t.members[pid] = p
		if !p.ended {
			sum.Processes, sum.Threads, sum.RSS = sum.Processes+1, sum.Threads+p.threads, sum.RSS+p.rss
		}
	}
	for pid := range gone {
		delete(t.members, pid)
	}
	for _, p := range gone {
		if !t.takenOver(p, gone) {
			t.departed = t.departed.plus(p.spent, 1)
		}
	}
	if sum.Processes == 0 {
		return nil
	}
	total := t.total()
	sum.CPU = total.cpu
	if t.knowsIO {
		sum.IO = &total.io
	}
	return &sum
}

// takenOver reports whether an ended process has a living ancestor in the tree.
func (t *tree) takenOver(p process, gone map[int]process) bool {
	for range len(gone) {
		if parent, also := gone[p.parent]; also {
			p = parent
		} else {
			break
		}
	}
	_, alive := t.members[p.parent]
	return alive
}

func (t *tree) total() spent {
	total := t.departed
	for _, p := range t.members {
		total = total.plus(p.spent, 1)
	}
	return total
}

func (t *tree) stat(pid int) (process, bool) {
	s, found := procstat.Parse(topology.Word(t.proc, strconv.Itoa(pid)+"/stat"))
	return process{parent: s.Parent, threads: s.Threads, rss: s.RSS, ended: s.Zombie &&
		s.Threads <= 1, spent: spent{cpu: s.CPU}}, found
}

// readIO keeps the last figures of a process that has become unreadable, as a zombie does.
func (t *tree) readIO(pid int, last rundir.IO) rundir.IO {
	text := topology.Word(t.proc, strconv.Itoa(pid)+"/io")
	if text == "" {
		return last
	}
	t.knowsIO = true
	field := func(name string) int64 {
		value, _ := strconv.ParseInt(topology.Field(text, name, ":"), 10, 64)
		return value
	}
	return rundir.IO{
		Read: field("rchar"), Written: field("wchar"), StorageRead: field("read_bytes"),
		StorageWritten: field("write_bytes"),
	}
}
