package topology

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// CgroupDir is where control groups are mounted.
const CgroupDir = "sys/fs/cgroup"

// Cgroups returns the folders of this process's control group for one
// controller, from its own up to the mount point: each of them may set a
// limit. In a container the inner ones may be out of sight.
func Cgroups(fsys fs.FS, controller string) []string {
	mount, group := "", ""
	for line := range strings.Lines(Word(fsys, "proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3:
		case slices.Contains(strings.Split(fields[1], ","), controller): // version 1 wins where both are mounted
			mount, group = CgroupDir+"/"+fields[1], fields[2]
			if _, err := fs.Stat(fsys, mount); err != nil {
				mount = CgroupDir + "/" + controller
			}
		case fields[1] == "" && mount == "":
			mount, group = CgroupDir, fields[2]
		}
	}
	if mount == "" {
		return nil
	}
	var dirs []string
	for group = path.Join("/", group); group != "/"; group = path.Dir(group) {
		dirs = append(dirs, mount+group)
	}
	return append(dirs, mount)
}

// Allowed returns the CPUs and the memory nodes that this process may use.
func Allowed(fsys fs.FS) (cpus, nodes Set) {
	status := Word(fsys, "proc/self/status")
	cpus, _ = ParseList(Field(status, "Cpus_allowed_list", ":"))
	nodes, _ = ParseList(Field(status, "Mems_allowed_list", ":"))
	return cpus, nodes
}

// Cpuset returns the CPUs of this process's control group, or nothing if no group tells.
func Cpuset(fsys fs.FS) Set {
	for _, dir := range Cgroups(fsys, "cpuset") {
		for _, file := range []string{"/cpuset.cpus.effective", "/cpuset.effective_cpus", "/cpuset.cpus"} {
			if cpus, _ := List(fsys, dir+file); len(cpus) > 0 {
				return cpus
			}
		}
	}
	return nil
}
