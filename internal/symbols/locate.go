package symbols

import (
	"context"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfrig/perfrig/internal/elfimage"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/symbols/debuginfod"
)

var (
	errForeign = errors.New("it was recorded on another host, or with no build id to tell")
	// errTooEarly stands until the recording has shown where it was made.
	errTooEarly = errors.New("too early to tell")
)

func newLive(recording *perfdata.Recording) *Resolver {
	r := &Resolver{
		recording: recording, sources: map[string]*sourceFile{}, kernelList: sync.OnceValues(readKernelSymbols),
		places: newPlaces(), given: &history{}, now: latest, ctx: context.Background(),
	}
	r.byID, r.renamed = sync.OnceValue(r.indexFolders), sync.OnceValue(r.findRenamed)
	return r
}

// load reads a module's functions from this host.
func (r *Resolver) load(m *module) (err error) {
	switch m.Kind {
	case perfdata.Kernel, perfdata.KernelModule:
		m.Functions, err = r.kernelFunctions(m.Module)
	case perfdata.Generated:
		m.Functions, err = r.generatedFunctions(m.PID)
	default:
		if m.image, err = r.findImage(m); err == nil {
			m.Functions, m.Arch = m.image.functions(), m.image.arch()
			if !m.image.hasNames() {
				err = errors.New("it is stripped, and no debug file was found")
			}
		}
	}
	return err
}

// madeHere fails for a recording from another host. One that was cut short
// names no host, and is told by the inodes of its files.
func (r *Resolver) madeHere() error {
	if recorded := r.recording.Host.Name; recorded != "" {
		if here, _ := os.Hostname(); here != recorded {
			return errForeign
		}
		return nil
	}
	verdict := errTooEarly
	for _, m := range r.recording.Modules() {
		if m.Inode == 0 {
			continue
		}
		if info, err := os.Stat(m.Path); err == nil && inodeOf(info) == m.Inode {
			return nil
		}
		verdict = errForeign
	}
	return verdict
}

// findImage gives the first file that is the module, or why the one at its own path is not.
func (r *Resolver) findImage(m *module) (*image, error) {
	if m.Path == "[vdso]" {
		return r.ownVDSO(m.Module)
	}
	im, fault := r.openModule(m.Module, m.Path)
	if im == nil {
		im = r.findCopy(m)
	}
	if im == nil {
		return nil, fault
	}
	r.findDebugFile(m, im)
	return im, nil
}

func (r *Resolver) findCopy(m *module) *image {
	for _, path := range r.candidates(m.Module) {
		if im, _ := r.openModule(m.Module, path); im != nil {
			return im
		}
	}
	var file *elf.File
	var path string
	if m.BuildID == "" {
		hasCode := func(_ string, file *elf.File) bool { return !isOnlyDebugFile(file) }
		file, path = firstELF(r.trusted(m.Module), hasCode)
	} else {
		file, path, m.fetchFault = r.fetch(m.BuildID, debuginfod.Executable)
	}
	if file == nil {
		return nil
	}
	return r.newImage(file, path, r.recording.Modified)
}

func (r *Resolver) openModule(m *perfdata.Module, path string) (*image, error) {
	file, info, err := openELF(path)
	if err != nil {
		return nil, err
	}
	if err := r.checkSame(m, file, info); err != nil {
		file.Close()
		return nil, err
	}
	return r.newImage(file, path, info.ModTime()), nil
}

func isOnlyDebugFile(file *elf.File) bool {
	text := file.Section(".text")
	return text != nil && text.Type == elf.SHT_NOBITS
}

// candidates lists the other places where a module's file may be.
func (r *Resolver) candidates(m *perfdata.Module) []string {
	paths := slices.Clone(r.held[m.Path])
	if r.storing { // the path may be one in a container
		paths = append(paths, fmt.Sprintf("/proc/%d/root%s", r.pid, m.Path), fmt.Sprintf("/proc/%d/exe", r.pid))
	}
	if m.BuildID == "" {
		return paths
	}
	paths = append(paths, r.files...)
	for _, folder := range append(slices.Clone(r.folders), filepath.Dir(r.recording.Path)) {
		paths = append(paths, filepath.Join(folder, m.Name()), filepath.Join(folder, m.Path))
	}
	if home, err := os.UserHomeDir(); err == nil { // perf record's copies
		copied := byBuildID(filepath.Join(home, ".debug"), m.BuildID)
		paths = append(paths, filepath.Join(copied, "elf"), copied)
	}
	return append(paths, r.inFolders(m.BuildID)...)
}

func (r *Resolver) checkSame(m *perfdata.Module, file *elf.File, info fs.FileInfo) error {
	if isOnlyDebugFile(file) {
		return errors.New("it is only a debug file")
	}
	switch {
	case m.BuildID != "" && !sameBuildID(m.BuildID, buildIDOf(file)):
		return errors.New("the file there now has another build id")
	case m.BuildID != "":
		return nil
	case r.madeHere() != nil, m.Inode == 0 && r.recording.Host.Name == "":
		return errForeign
	case m.Inode != 0 && inodeOf(info) != m.Inode, info.ModTime().After(r.recording.Modified):
		return errors.New("the file has changed since, and the recording has no build id for it")
	}
	return nil
}

func sameBuildID(recorded, found string) bool {
	return found != "" && shortID(recorded) == shortID(found)
}

// shortID allows for the 20 bytes of a record, which cut a longer id and pad a shorter one.
func shortID(id string) string {
	const digits = 40
	return (id + strings.Repeat("0", digits))[:digits]
}

// openRegular opens no device and no pipe: the paths come from the recording.
func openRegular(path string) (*os.File, fs.FileInfo, error) {
	info, err := statRegular(path)
	if err != nil {
		return nil, nil, err
	}
	file, err := os.Open(path)
	return file, info, err
}

func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("the file is not on this host")
	case err == nil && !info.Mode().IsRegular():
		return nil, errors.New("it is no regular file")
	}
	return info, err
}

func openELF(path string) (*elf.File, fs.FileInfo, error) {
	info, err := statRegular(path)
	if err == nil && info.Size() == 0 { // as those of /proc are, some of which block
		err = errors.New("the file is empty")
	}
	if err != nil {
		return nil, nil, err
	}
	file, err := elf.Open(path)
	return file, info, err
}

func isELF(path string) bool {
	file, _, err := openELF(path)
	if err == nil {
		file.Close()
	}
	return err == nil
}

// ownVDSO takes the image that the kernel maps into every process, this one too.
func (r *Resolver) ownVDSO(m *perfdata.Module) (*image, error) {
	file, err := elfimage.VDSO()
	if err != nil || m.BuildID != "" && !sameBuildID(m.BuildID, buildIDOf(file)) ||
		m.BuildID == "" && r.runsThisKernel() != nil {
		return nil, errors.New("it is that of another kernel")
	}
	return r.newImage(file, "", time.Time{}), nil
}

func buildIDOf(file *elf.File) string { return hex.EncodeToString(elfimage.BuildID(file)) }
