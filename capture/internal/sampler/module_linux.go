package sampler

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/perfrig/perfrig/internal/elfimage"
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
	file    *os.File // open for the table, and for names should it be deleted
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
		image, err := elfimage.VDSO()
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
	file, err := os.Open(path)
	if err != nil {
		return false, nil
	}
	image, err := elf.NewFile(file)
	if err != nil { // code in another format, as under Wine, has only frame pointers
		file.Close()
		return m.buildID == "", nil
	}
	whole := elfimage.BuildID(image)
	id := string(whole[:min(len(whole), buildIDSize)])
	if m.buildID != "" && id != m.buildID {
		file.Close()
		return false, nil
	}
	m.file, m.foundID = file, id
	m.table, err = unwind.Load(image)
	return true, err
}
