package sampler

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/internal/unwind"
)

// buildIDSize is the most that a record has room for.
const buildIDSize = 20

// identity is how the kernel names a mapped file: by its build id or its inode.
type identity struct {
	path, buildID     string
	inode, generation uint64
}

// module is a mapped file. It is read when a sample first needs it.
type module struct {
	identity
	used    bool
	file    *elf.File // open for the table
	table   *unwind.Table
	foundID string // the build id, if either the kernel or the file told it
	fault   error
}

func (m *module) use(pid uint32) *unwind.Table {
	if !m.used {
		m.used, m.foundID = true, m.buildID
		m.fault = m.load(pid)
	}
	return m.table
}

// isFile is false for anonymous memory, however it is named.
func (m *module) isFile() bool {
	for _, prefix := range []string{"//", "/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV"} {
		if strings.HasPrefix(m.path, prefix) {
			return false
		}
	}
	return strings.HasPrefix(m.path, "/")
}

// load never takes another file's tables: the path may lie in a container, or
// name a newer build by now.
func (m *module) load(pid uint32) error {
	if m.path == "[vdso]" {
		image, err := elf.NewFile(bytes.NewReader(ownVDSO()))
		if err == nil {
			m.table, err = unwind.Load(image)
		}
		return err
	}
	if !m.isFile() {
		return nil
	}
	process := fmt.Sprint("/proc/", pid)
	for _, path := range []string{m.path, process + "/root" + m.path, process + "/exe"} {
		if found, err := m.loadIfSame(path); found {
			return err
		}
	}
	return errors.New("it is gone, replaced or unreadable")
}

func (m *module) loadIfSame(path string) (same bool, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || m.buildID == "" && info.Sys().(*syscall.Stat_t).Ino != m.inode {
		return false, nil
	}
	file, err := elf.Open(path)
	if err != nil { // code in another format, as under Wine, has only frame pointers
		return m.buildID == "" && !os.IsPermission(err), nil
	}
	id := buildIDOf(file)
	if m.buildID != "" && id != m.buildID {
		file.Close()
		return false, nil
	}
	m.file, m.foundID = file, id
	m.table, err = unwind.Load(file)
	return true, err
}

func buildIDOf(file *elf.File) string {
	const mostNotes = 1 << 16
	var parts []io.Reader
	if section := file.Section(".note.gnu.build-id"); section != nil {
		parts = append(parts, section.Open())
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_NOTE {
			parts = append(parts, segment.Open())
		}
	}
	for _, part := range parts {
		notes, _ := io.ReadAll(io.LimitReader(part, mostNotes))
		if id := buildIDIn(notes); id != "" {
			return id
		}
	}
	return ""
}

func buildIDIn(notes []byte) string {
	const noteHeader, gnuBuildID = 12, 3
	for len(notes) >= noteHeader {
		nameSize, size := int(order.Uint32(notes)), int(order.Uint32(notes[4:]))
		content := noteHeader + (nameSize+3)&^3
		if content+size > len(notes) {
			break
		}
		if order.Uint32(notes[8:]) == gnuBuildID && cString(notes[noteHeader:content]) == "GNU" {
			return string(notes[content : content+min(size, buildIDSize)])
		}
		notes = notes[min(len(notes), content+(size+3)&^3):]
	}
	return ""
}

// ownVDSO is the image that the kernel maps into every 64-bit process. It is
// copied through a pipe, which unlike /proc/self/mem needs no rights.
func ownVDSO() []byte {
	maps, _ := os.ReadFile("/proc/self/maps")
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return nil
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	for _, m := range parseMaps(string(maps)) {
		if m.path == "[vdso]" {
			image := make([]byte, m.end-m.start)
			_, _, _ = unix.Syscall(unix.SYS_WRITE, uintptr(ends[1]), uintptr(m.start), uintptr(len(image)))
			n, _ := unix.Read(ends[0], image)
			return image[:max(n, 0)]
		}
	}
	return nil
}
