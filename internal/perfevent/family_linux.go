package perfevent

import (
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/internal/procstat"
	"github.com/perfrig/perfrig/internal/topology"
)

// Family lists a process and its descendants, parents first. It leaves out
// perfrig, which may be one, and those that this user may not watch, such as a
// set-user-ID child: they would have the whole refused.
func (h *Host) Family(pid int) []int {
	children := map[int][]int{}
	for _, other := range topology.Numbered(h.root, "proc", "") {
		stat, found := procstat.Parse(topology.Word(h.root, "proc/"+strconv.Itoa(other)+"/stat"))
		if found && other != os.Getpid() && other != pid {
			children[stat.Parent] = append(children[stat.Parent], other)
		}
	}
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return append(family[:1], slices.DeleteFunc(family[1:], func(child int) bool { return !mayWatch(h.root, child) })...)
}

// mayWatch opens a file that is under the same check as perf_event_open.
func mayWatch(root fs.FS, pid int) bool {
	maps, err := root.Open("proc/" + strconv.Itoa(pid) + "/maps")
	if err == nil {
		maps.Close()
	}
	return err == nil
}
