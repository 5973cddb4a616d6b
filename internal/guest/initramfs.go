package guest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/perfrig/perfrig/internal/guest/job"
	"github.com/perfrig/perfrig/internal/testenv"
)

// workDir is the test's working directory in the guest.
const workDir = "/test"

// initramfs builds the guest's only file system, and returns its path.
func initramfs(t *testing.T, m Machine, kernels string) string {
	t.Helper()
	root := archive{folders: map[string]bool{"/": true}}
	root.folder(workDir)
	testenv.Must(t, root.copy("/init", build(t, m.Arch, "github.com/perfrig/perfrig/internal/guest/guestinit", "build")))
	testenv.Must(t, root.copy("/bin/guest.test", build(t, m.Arch, ".", "test", "-c", "-vet=off")))
	for name, pkg := range m.Programs {
		testenv.Must(t, root.copy("/bin/"+name, build(t, m.Arch, pkg, "build")))
	}
	for there, here := range m.Files {
		if !path.IsAbs(there) {
			there = path.Join(workDir, there)
		}
		testenv.Must(t, root.copy(there, here))
	}
	todo := job.Job{
		Command: []string{"/bin/guest.test", "-test.v", "-test.run", testenv.Only(t)},
		Env:     append([]string{insideVariable + "=1", "PATH=/bin", "HOME=/tmp"}, m.Env...),
		Dir:     workDir,
	}
	for _, name := range m.Modules {
		file := "/modules/" + name + ".ko"
		testenv.Must(t, root.copy(file, filepath.Join(kernels, file)))
		todo.Modules = append(todo.Modules, file)
	}
	text, err := json.Marshal(todo)
	testenv.Must(t, err)
	root.add(job.File, modeFile, text)
	root.add("TRAILER!!!", 0, nil)

	file := filepath.Join(t.TempDir(), "initramfs")
	testenv.Must(t, os.WriteFile(file, root.Bytes(), 0o644))
	return file
}

// build sets only flags of the linker, so that the build cache serves the rest.
func build(t *testing.T, arch, pkg string, verb ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "binary")
	command := exec.Command("go", append(verb, "-ldflags=-w", "-o", binary, pkg)...)
	command.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0")
	run(t, command)
	return binary
}

// Anyone may read and run everything, so that a test can be an ordinary user.
const (
	modeFolder = 0o040755
	modeFile   = 0o100755
)

// archive is cpio in the "newc" form, which the kernel unpacks. See
// Documentation/driver-api/early-userspace/buffer-format.rst in Linux.
type archive struct {
	bytes.Buffer
	folders map[string]bool
}

func (a *archive) add(name string, mode int, content []byte) {
	a.WriteString("070701")
	// inode, mode, uid, gid, links, time, size, four device numbers, name size, checksum
	for _, field := range []int{a.Len(), mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0} {
		fmt.Fprintf(a, "%08x", field)
	}
	for _, part := range [][]byte{[]byte(name + "\x00"), content} {
		a.Write(part)
		a.Write(make([]byte, -a.Len()&3))
	}
}

// folder adds a folder after its parents, as the kernel makes none by itself.
func (a *archive) folder(name string) {
	if !a.folders[name] {
		a.folders[name] = true
		a.folder(path.Dir(name))
		a.add(name, modeFolder, nil)
	}
}

func (a *archive) copy(there, here string) error {
	return filepath.WalkDir(here, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		within, err := filepath.Rel(here, file)
		if err != nil {
			return err
		}
		content, err := os.ReadFile(file)
		name := path.Join(there, filepath.ToSlash(within))
		a.folder(path.Dir(name))
		a.add(name, modeFile, content)
		return err
	})
}
