package elfimage

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// VDSO is the image that this kernel maps into every 64-bit process. It is
// copied through a pipe, since /proc/self/mem is closed to a process that has
// changed its user.
func VDSO() (*elf.File, error) {
	maps, _ := os.ReadFile("/proc/self/maps")
	var start, end uintptr
	for line := range strings.Lines(string(maps)) {
		if strings.HasSuffix(line, "[vdso]\n") {
			_, _ = fmt.Sscanf(line, "%x-%x", &start, &end) // checked below
		}
	}
	if end <= start {
		return nil, errors.New("this process has no vdso")
	}
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return nil, err
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	image := make([]byte, end-start)
	_, _, _ = unix.Syscall(unix.SYS_WRITE, uintptr(ends[1]), start, end-start) // a failure leaves nothing to read
	n, err := unix.Read(ends[0], image)
	if err != nil {
		return nil, err
	}
	return elf.NewFile(bytes.NewReader(image[:n]))
}
