package tree

import (
	"errors"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfrig/perfrig/internal/topology"
)

// DropCachesFile is an action, not a state: there is nothing to restore.
const DropCachesFile = "proc/sys/vm/drop_caches"

// DropCaches empties the page cache and the caches of names and inodes.
func (t *Tree) DropCaches() error {
	if !t.real {
		return nil
	}
	syncFileSystems() // dirty pages would stay
	return t.write(DropCachesFile, "3")
}

// Admit moves a process into perfrig's control group, and pins it to the CPUs,
// or without any to those that it had: the move itself may undo a pinning.
func (t *Tree) Admit(pid int, cpus topology.Set) error {
	if !t.real {
		return nil
	}
	if len(cpus) == 0 {
		cpus, _ = topology.Allowed(t)
	}
	if err := t.write(Group+"/cgroup.procs", strconv.Itoa(pid)); err != nil || len(cpus) == 0 {
		return err
	}
	return pin(pid, cpus)
}

// removeGroup moves out whatever is left in the group, and does not kill it:
// the group of a standing setup may hold anybody's processes.
func (t *Tree) removeGroup() error {
	if !t.real {
		return cause(t.Root.RemoveAll(Group))
	}
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		for pid := range strings.FieldsSeq(topology.Word(t, Group+"/cgroup.procs")) {
			_ = t.write(topology.CgroupDir+"/cgroup.procs", pid) // it may have just ended
		}
		if err := t.Root.Remove(Group); !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return cause(err)
		}
	}
}
