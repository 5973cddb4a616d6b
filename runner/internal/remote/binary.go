package remote

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/perfrig/perfrig/internal/self"
)

// architectures are those that perfrig is built for.
func architectures() []architecture {
	return []architecture{{"amd64", "x86_64", elf.EM_X86_64}, {"arm64", "aarch64", elf.EM_AARCH64}}
}

type architecture struct {
	goName, uname string
	machine       elf.Machine
}

// Binaries are the builds of perfrig at hand, by what uname -m prints.
type Binaries map[string]*binary

type binary struct {
	path string
	// identity is its hash and its size, as the far side's shell reads them.
	identity func() (string, error)
}

// FindBinaries takes this program, any perfrig-linux-ARCH beside it, and
// ahead of both the files that the user names.
func FindBinaries(given []string) (Binaries, error) {
	perfrig, err := self.Perfrig()
	if err != nil && len(given) == 0 {
		return nil, err
	}
	found := Binaries{}
	for _, arch := range architectures() {
		beside := filepath.Join(filepath.Dir(perfrig), "perfrig-linux-"+arch.goName)
		if arch.goName == runtime.GOARCH {
			found.add(arch.uname, perfrig)
		} else if machine, err := machineOf(beside); err == nil {
			found.add(machine, beside)
		}
	}
	for _, path := range given {
		machine, err := machineOf(path)
		if err != nil {
			return nil, fmt.Errorf("--remote-binary %s is no perfrig for Linux: %w", path, err)
		}
		found.add(machine, path)
	}
	return found, nil
}

func (b Binaries) add(machine, path string) {
	b[machine] = &binary{path: path, identity: sync.OnceValues(func() (string, error) {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		hash := sha256.New()
		size, err := io.Copy(hash, file)
		return fmt.Sprint(hex.EncodeToString(hash.Sum(nil)[:16]), " ", size), err
	})}
}

// hashAhead reads the binaries while ssh logs in, which takes longer.
func (b Binaries) hashAhead() {
	for _, program := range b {
		go func() { _, _ = program.identity() }() // whoever needs it gets the error too
	}
}

func machineOf(path string) (string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for _, arch := range architectures() {
		if arch.machine == file.Machine {
			return arch.uname, nil
		}
	}
	return "", fmt.Errorf("it is built for %s", file.Machine)
}

func (b Binaries) choose(system, machine string) (*binary, error) {
	for _, arch := range architectures() {
		switch {
		case system != "Linux" || arch.uname != machine:
		case b[machine] == nil:
			return nil, fmt.Errorf("the host is %s; give a perfrig built for linux/%s with --remote-binary FILE",
				machine, arch.goName)
		default:
			return b[machine], nil
		}
	}
	return nil, fmt.Errorf("the host is %s on %s, and perfrig runs workloads only on Linux on x86_64 and aarch64",
		system, machine)
}

func (b *binary) copyTo(w io.Writer) error {
	file, err := os.Open(b.path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// advice names the likely cause if the binary does not start on another host.
// With a C compiler at hand, go install links it against this host's C library.
func (b *binary) advice() string {
	file, err := elf.Open(b.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if !slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP }) {
		return ""
	}
	return "; " + b.path +
		" is linked dynamically: build it with CGO_ENABLED=0, or give a static one with --remote-binary FILE"
}
