package python

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/monotonic"
	"github.com/perfrig/perfrig/internal/procstat"
	"github.com/perfrig/perfrig/internal/runtimes"
	"github.com/perfrig/perfrig/internal/topology"
)

// reader finds out for each process, when it first meets it, whether it is Python.
type reader struct {
	log       *runtimes.Log
	processes sync.Map // *process by pid, nil for one that cannot be read
	builds    sync.Map // *build by fileIdentity
	views     sync.Pool
}

type fileIdentity struct {
	device, inode uint64
	changed       syscall.Timespec
}

// process is a live interpreter. The addresses in its build are those that it was loaded at.
type process struct {
	build
	log *runtimes.Log

	mutex   sync.Mutex
	threads map[int32]thread
	owners  map[uint64]int32 // threads by their states
	codes   map[codeKey]*code
}

// NewReader gives a reader that needs the right to trace the processes.
func (Runtime) NewReader(log *runtimes.Log) runtimes.Reader {
	return &reader{log: log, views: sync.Pool{New: func() any { return &view{} }}}
}

func (r *reader) Forget(pid, tid int32) {
	known, _ := r.processes.Load(pid)
	if p, _ := known.(*process); p != nil && tid != pid {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.threads, tid)
	} else if tid == pid {
		r.processes.Delete(pid)
	}
}

func (r *reader) Read(pid, tid int32) (reading runtimes.Reading, at uint64) {
	v := r.view(pid)
	if v == nil {
		return reading, 0
	}
	defer r.views.Put(v)
	t := v.thread(tid)
	now := monotonic.Now().Nanoseconds()
	v.open(tid, t.blocks)
	t.state = v.stateOf(&t)
	whole := false
	if t.state != 0 {
		reading.Collecting = v.collects(t.state)
		reading.Call, whole = v.stack(t.state)
	}
	if !slices.Equal(t.blocks, v.used) {
		t.blocks = slices.Clone(v.used)
	}
	v.remember(t)
	if !whole || reading == (runtimes.Reading{}) {
		return reading, 0
	}
	return reading, uint64(now)
}

func (r *reader) WaitsForLock(pid int32, futex uint64) (holder int32, waits bool) {
	v := r.view(pid)
	if v == nil {
		return 0, false
	}
	defer r.views.Put(v)
	v.open(pid, nil)
	for interpreter := range v.interpreters {
		gil := v.gil(interpreter)
		if futex-gil >= v.gilSize {
			continue
		}
		if state := v.holder(gil); state != 0 {
			holder = v.threadOf(state, pid)
		}
		return holder, true
	}
	return 0, false
}

func (r *reader) Meet(pid int32) { r.process(pid) }

// process gives nil for any but an interpreter that can be read.
func (r *reader) process(pid int32) *process {
	known, met := r.processes.Load(pid)
	if !met {
		known = r.probe(pid)
		r.processes.Store(pid, known)
	}
	return known.(*process)
}

func (r *reader) view(pid int32) *view {
	p := r.process(pid)
	if p == nil {
		return nil
	}
	v := r.views.Get().(*view)
	v.process = p
	return v
}

func (r *reader) IsIn(pid int32, path string) bool {
	if (Runtime{}).MayBeIn(path) {
		return true
	}
	isLibrary := strings.HasSuffix(path, ".so") || strings.Contains(path, ".so.")
	return !isLibrary && path == programOf(pid) && r.buildAt(pid, path) != nil
}

// programOf gives nothing for a process that has ended.
func programOf(pid int32) string {
	path, _ := os.Readlink(fmt.Sprint("/proc/", pid, "/exe"))
	return path
}

// probe looks through the files of a process. A static interpreter comes first, and so wins over a libpython.
func (r *reader) probe(pid int32) *process {
	maps, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/maps")) // it may have ended
	program := programOf(pid)
	for line := range strings.Lines(string(maps)) {
		path := strings.TrimSuffix(line[max(0, strings.IndexByte(line, '/')):], "\n")
		isNamed := strings.Contains(path, "python") && (Runtime{}).MayBeIn(path)
		if !isNamed && path != program {
			continue
		}
		var start, end, offset uint64
		var rights string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &rights, &offset); err != nil || offset != 0 {
			continue
		}
		if found := r.buildAt(pid, path); found != nil {
			return r.admit(pid, path, *found, start)
		}
	}
	return nil
}

// admit notes the build in the log, with the reason if it cannot be read.
func (r *reader) admit(pid int32, path string, found build, start uint64) *process {
	noted := runtimes.Build{Path: path, Name: found.name, Embedded: found.embedded}
	_, err := (&memory{tid: int(pid)}).copy(make([]byte, 1), 1, start)
	switch {
	case found.unknown != nil:
		noted.Problem, noted.Remedy = found.unknown.Error(), "use a usual build of CPython 3.9 to 3.14"
	case errors.Is(err, os.ErrPermission):
		noted.Problem = "the kernel does not let this user read its memory"
		noted.Remedy = "run perfrig with sudo, or sudo sysctl kernel.yama.ptrace_scope=0"
	}
	r.log.AddBuild(noted)
	if noted.Problem != "" {
		return nil
	}
	r.limitTrust(pid)
	found.runtime += start - found.start
	found.codeType += start - found.start
	return &process{
		build: found, log: r.log, threads: map[int32]thread{}, owners: map[uint64]int32{}, codes: map[codeKey]*code{},
	}
}

// limitTrust sees to it that no text is shown for a line unless the process had that very file.
func (r *reader) limitTrust(pid int32) {
	ours, _ := os.Stat("/")
	if theirs, err := os.Stat(fmt.Sprint("/proc/", pid, "/root")); err == nil && !os.SameFile(ours, theirs) {
		r.log.TrustFilesUpTo(time.Time{})
	}
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) // it cannot fail
	if stat, ok := procstat.Parse(topology.Word(os.DirFS("/"), fmt.Sprint("proc/", pid, "/stat"))); ok {
		const tick = 10 * time.Millisecond
		age := time.Duration(sinceBoot.Nano()) - time.Duration(stat.Started+1)*tick
		r.log.TrustFilesUpTo(time.Now().Add(-age))
	}
}

// buildAt reads each file once. It goes through the process, whose root may be a container's.
func (r *reader) buildAt(pid int32, path string) *build {
	within := fmt.Sprint("/proc/", pid, "/root", path)
	if path == programOf(pid) { // this way leads to it after an upgrade too
		within = fmt.Sprint("/proc/", pid, "/exe")
	}
	info, err := os.Stat(within)
	const smallestInterpreter = 1 << 20
	if err != nil || !info.Mode().IsRegular() || info.Size() < smallestInterpreter {
		return nil
	}
	status := info.Sys().(*syscall.Stat_t)
	identity := fileIdentity{status.Dev, status.Ino, status.Ctim}
	if known, met := r.builds.Load(identity); met {
		return known.(*build)
	}
	file, err := elf.Open(within)
	if err != nil {
		return nil
	}
	defer file.Close()
	found := readBuild(file, path)
	r.builds.Store(identity, found)
	return found
}
