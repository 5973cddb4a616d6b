package follow

import (
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/procstat"
	"github.com/perfrig/perfrig/internal/topology"
)

// mostProbes is how many new pids are tried one by one. Listing /proc is cheaper than trying more.
const mostProbes = 256

// state is a process at one tick.
type state struct {
	procstat.Stat
	name string
	// The three parts of its resident set, in bytes.
	anonymous, file, shared int64
}

func (s state) resident() int64 { return s.anonymous + s.file + s.shared }

// process is a member of the tree.
type process struct {
	pid         int
	now, before state
	share       share
}

// tree is the members of a family. Not every kernel lists a process's children, and a host may
// have thousands of processes, so it looks only at the pids that have been given out since the last ticks.
type tree struct {
	proc    fs.FS
	family  launch.Family
	members map[int]*process
	// lastPIDs are the newest pid two ticks ago and one tick ago. A pid is given out before /proc shows it,
	// so each is tried twice. 0 has all of /proc listed.
	lastPIDs [2]int
	departed int64 // the resident bytes of the members that have ended, until somebody clears it
}

func newTree(proc fs.FS, family launch.Family, running bool) *tree {
	t := &tree{proc: proc, family: family, members: map[int]*process{}}
	if !running {
		t.lastPIDs = [2]int{family.Main - 1, family.Main - 1}
	}
	return t
}

func (t *tree) file(pid int, name string) string {
	return topology.Word(t.proc, strconv.Itoa(pid)+"/"+name)
}

// update reads the members again, and takes in the new ones.
func (t *tree) update() {
	for pid, p := range t.members {
		now, found := p.now, true
		// Most of a build's processes only wait, and their status takes longest to read.
		if stat, _ := procstat.Parse(t.file(pid, "stat")); stat != p.now.Stat {
			now, found = t.stateWith(pid, stat)
		}
		if !found || now.Started != p.now.Started {
			t.departed += p.now.resident()
			delete(t.members, pid)
			continue
		}
		p.before, p.now = p.now, now
	}
	children := map[int][]int{}
	var joining []int
	for _, pid := range t.candidates() {
		if t.members[pid] != nil || pid == t.family.Keeper {
			continue
		}
		stat, found := procstat.Parse(t.file(pid, "stat"))
		switch {
		case !found:
		case t.isRoot(pid, stat) || t.members[stat.Parent] != nil:
			joining = append(joining, pid)
		default:
			children[stat.Parent] = append(children[stat.Parent], pid)
		}
	}
	for i := 0; i < len(joining); i++ {
		if now, found := t.state(joining[i]); found {
			t.members[joining[i]] = &process{pid: joining[i], now: now}
		}
		joining = append(joining, children[joining[i]]...)
	}
}

func (t *tree) isRoot(pid int, stat procstat.Stat) bool {
	if t.family.Adopter == 0 {
		return pid == t.family.Main
	}
	return stat.Parent == t.family.Adopter
}

func (t *tree) candidates() []int {
	load := topology.Word(t.proc, "loadavg")
	last, _ := strconv.Atoi(load[strings.LastIndexByte(load, ' ')+1:])
	known := t.lastPIDs[0]
	t.lastPIDs = [2]int{t.lastPIDs[1], last}
	if known == 0 || last < known || last-known > mostProbes {
		return topology.Numbered(t.proc, ".", "")
	}
	var pids []int
	for pid := known + 1; pid <= last; pid++ {
		pids = append(pids, pid)
	}
	return pids
}

func (t *tree) state(pid int) (state, bool) {
	stat, _ := procstat.Parse(t.file(pid, "stat"))
	return t.stateWith(pid, stat)
}

// stateWith finds no thread, though /proc answers to the id of one as well.
func (t *tree) stateWith(pid int, stat procstat.Stat) (s state, found bool) {
	status := t.file(pid, "status")
	if stat == (procstat.Stat{}) || topology.Field(status, "Tgid", ":") != strconv.Itoa(pid) {
		return s, false
	}
	s.Stat = stat
	s.name = topology.Field(status, "Name", ":")
	s.anonymous, s.file, s.shared = size(status, "RssAnon"), size(status, "RssFile"), size(status, "RssShmem")
	return s, true
}

// size reads a line such as "RssAnon: 12 kB".
func size(text, name string) int64 {
	kibibytes, _ := strconv.ParseInt(strings.TrimSuffix(topology.Field(text, name, ":"), " kB"), 10, 64)
	return kibibytes << 10
}

// holders lists the members that have memory of their own, in order of pid. A zombie has none,
// and until its exec the child of a vfork shows that of its parent.
func (t *tree) holders() []*process {
	var holders []*process
	for _, pid := range slices.Sorted(maps.Keys(t.members)) {
		p := t.members[pid]
		if parent := t.members[p.now.Parent]; p.now.resident() > 0 && (parent == nil || !p.now.borrows(parent.now)) {
			holders = append(holders, p)
		}
	}
	return holders
}

// borrows tells a vfork from a fork. That leaves the page tables of mapped files behind, and takes a
// fault for each page that it writes. The parent's other threads may have allocated since it was read.
func (s state) borrows(parent state) bool {
	const fewFaults = 64
	apart := max(s.anonymous-parent.anonymous, parent.anonymous-s.anonymous)
	return s.Forked && s.Faults < fewFaults && s.file == parent.file && apart <= parent.anonymous/doubt
}
