package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"path/filepath"
	"slices"

	"github.com/perfrig/perfrig/internal/elfimage"
	"github.com/perfrig/perfrig/internal/symbols/debuginfod"
)

const debugRoot = "/usr/lib/debug"

func byBuildID(root, id string) string { return filepath.Join(root, ".build-id", id[:2], id[2:]) }

// debugPaths lists where the debug file of a build may be, whatever its name.
func (r *Resolver) debugPaths(id string) []string {
	paths := slices.Clone(r.files)
	if id == "" {
		return paths
	}
	for _, root := range append([]string{debugRoot}, r.folders...) {
		paths = append(paths, byBuildID(root, id)+".debug")
	}
	return append(paths, r.inFolders(id)...)
}

// inFolders finds the files of a build in the user's folders, at any depth and under any name.
func (r *Resolver) inFolders(id string) []string { return r.byID()[shortID(id)] }

// findDebugFile follows the rules of GDB's manual, "Separate Debug Files".
func (r *Resolver) findDebugFile(m *module, im *image) {
	file := im.file
	if file.Section(".debug_info") != nil && file.Section(".symtab") != nil {
		return
	}
	id := buildIDOf(file)
	paths := r.debugPaths(id)
	link := elfimage.SectionData(file, ".gnu_debuglink")
	name, _, _ := bytes.Cut(link, []byte{0})
	beside := filepath.Dir(im.path)
	usual := []string{beside, filepath.Join(beside, ".debug"), filepath.Join(debugRoot, filepath.Dir(m.Path))}
	for _, folder := range append(usual, r.folders...) {
		paths = append(paths, filepath.Join(folder, filepath.Base(string(name))))
		paths = append(paths, filepath.Join(folder, m.Name()+".debug"), filepath.Join(folder, m.Name()))
	}
	im.debug, im.debugPath = firstELF(paths, func(path string, debug *elf.File) bool {
		same := buildIDOf(debug) == id
		if same && id == "" { // the link ends in a checksum
			same = len(link) > 4 && checksum(path) == file.ByteOrder.Uint32(link[len(link)-4:]) ||
				slices.Contains(r.files, path) && sameLayout(file, debug)
		}
		addsNames := debug.Section(".symtab") != nil && file.Section(".symtab") == nil
		return same && (addsNames || debug.Section(".debug_info") != nil)
	})
	if im.debug == nil && file.Section(".debug_info") == nil && file.Section(".gopclntab") == nil {
		im.debug, im.debugPath, m.fetchFault = r.fetch(id, debuginfod.DebugInfo)
	}
}

// sameLayout is all that can be checked of a file without a build id. Stripping keeps the layout.
func sameLayout(file, debug *elf.File) bool {
	for _, section := range file.Sections {
		other := debug.Section(section.Name)
		same := other != nil && other.Addr == section.Addr && other.Size == section.Size
		if section.Flags&elf.SHF_ALLOC != 0 && !same {
			return false
		}
	}
	return file.Section(".text") != nil
}

func checksum(path string) uint32 {
	sum := crc32.NewIEEE()
	if file, _, err := openRegular(path); err == nil {
		defer file.Close()
		_, _ = io.Copy(sum, file) // a failure gives a sum that does not match
	}
	return sum.Sum32()
}

// firstELF opens the first of the files that is wanted, or gives nil.
func firstELF(paths []string, wanted func(string, *elf.File) bool) (*elf.File, string) {
	for _, path := range paths {
		file, _, err := openELF(path)
		if err != nil {
			continue
		}
		if wanted(path, file) {
			return file, path
		}
		file.Close()
	}
	return nil, ""
}

func ofBuild(id string) func(string, *elf.File) bool {
	return func(_ string, file *elf.File) bool { return sameBuildID(id, buildIDOf(file)) }
}

// fetch gives neither a file nor an error where there is no server or no id.
func (r *Resolver) fetch(id, kind string) (*elf.File, string, error) {
	if r.servers == nil || id == "" {
		return nil, "", nil
	}
	r.servers.Progress = r.Progress
	var file *elf.File
	path, err := r.servers.Fetch(r.ctx, id, kind, func(path string) bool {
		file, _ = firstELF([]string{path}, ofBuild(id))
		return file != nil
	})
	return file, path, err
}

// findSharedFile gives the file into which dwz has moved what several debug files had in common, or nil.
func (r *Resolver) findSharedFile(debug *elf.File, debugPath string) *elf.File {
	name, rawID, _ := bytes.Cut(elfimage.SectionData(debug, ".gnu_debugaltlink"), []byte{0})
	id := hex.EncodeToString(rawID)
	isShared := ofBuild(id)
	if id == "" {
		name, rawID = supplementOf(debug)
		id = hex.EncodeToString(rawID)
		isShared = func(_ string, file *elf.File) bool {
			own, sum := supplementOf(file)
			return len(own) == 0 && bytes.Equal(sum, rawID)
		}
	}
	if id == "" || len(name) == 0 {
		return nil
	}
	target, _ := filepath.EvalSymlinks(debugPath) // the name is relative to the file, not to a link to it
	paths := append(r.debugPaths(id), string(name))
	for _, folder := range append([]string{filepath.Dir(target), filepath.Dir(debugPath)}, r.folders...) {
		paths = append(paths, filepath.Join(folder, string(name)), filepath.Join(folder, filepath.Base(string(name))))
	}
	file, _ := firstELF(paths, isShared)
	if file == nil {
		file, _, _ = r.fetch(id, debuginfod.DebugInfo) // without it, some inlined functions get no frame
	}
	return file
}

// supplementOf reads DWARF 5's form of the link: a version, a flag, a name and a checksum.
func supplementOf(file *elf.File) (name, sum []byte) {
	data := elfimage.SectionData(file, ".debug_sup")
	name, rest, _ := bytes.Cut(data[min(3, len(data)):], []byte{0})
	if _, length := binary.Uvarint(rest); length > 0 {
		sum = rest[length:]
	}
	return name, sum
}
