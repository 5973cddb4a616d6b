package fingerprint

import (
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/topology"
)

// Open goes round os.Open, which registers each of the kernel's files with the
// network poller: that is more system calls than reading it takes.
func (s source) Open(name string) (fs.File, error) {
	descriptor, err := unix.Open(s.root+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

// memoryPolicy returns the nodes that numactl or the like chose for this
// process, which /proc/self/status does not show. It is empty if none did.
func memoryPolicy() string {
	var mode int32
	var mask [16]uint64
	_, _, errno := unix.Syscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&mode)), uintptr(unsafe.Pointer(&mask)),
		uintptr(len(mask)*64), 0, 0, 0)
	var nodes topology.Set
	for node := range len(mask) * 64 {
		if mask[node/64]>>(node%64)&1 == 1 {
			nodes = append(nodes, node)
		}
	}
	if errno != 0 || len(nodes) == 0 {
		return ""
	}
	switch mode & 0xff { // the high bits are flags
	case unix.MPOL_BIND:
		return nodes.String()
	case unix.MPOL_INTERLEAVE, unix.MPOL_WEIGHTED_INTERLEAVE:
		return nodes.String() + " interleaved"
	}
	return nodes.String() + " preferred"
}
