package tree

import (
	"os"

	"golang.org/x/sys/unix"
)

func mountOf(root *os.Root, path string) (mount unix.Statfs_t) {
	if dir, err := root.Open(path); err == nil {
		defer dir.Close()
		_ = unix.Fstatfs(int(dir.Fd()), &mount) // on failure it stays zero, which is no kind of mount
	}
	return mount
}

func kernelFileSystem(root *os.Root, path string) bool {
	kind := mountOf(root, path).Type
	return kind == unix.SYSFS_MAGIC || kind == unix.PROC_SUPER_MAGIC || kind == unix.CGROUP2_SUPER_MAGIC
}

func readOnly(root *os.Root, path string) bool { return mountOf(root, path).Flags&unix.ST_RDONLY != 0 }

func syncFileSystems() { unix.Sync() }

func pin(pid int, cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return unix.SchedSetaffinity(pid, &set)
}
