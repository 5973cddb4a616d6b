package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/elfimage"
	"github.com/perfrig/perfrig/internal/stacks"
)

// unnamedAt gives code that no symbol covers the bounds that the unwind tables know, or nil.
func (m *module) unnamedAt(offset uint64) *Function {
	if f := find(m.Unnamed, offset); f != nil || m.image == nil {
		return f
	}
	segment := m.image.segmentAt(offset)
	if segment == nil {
		return nil
	}
	address := offset - segment.Off + segment.Vaddr
	start, size, found := m.image.unwindTable().FunctionAt(address)
	if !found || address-start > offset {
		return nil
	}
	f := &Function{
		Name: stacks.StandInName(m.Name(), start), Offset: offset - (address - start), Address: start, Size: size,
		module: m,
	}
	m.Unnamed = slices.Insert(m.Unnamed, firstAfter(m.Unnamed, f.Offset), f)
	return f
}

// DebugPackage names the package that has a module's debug files, if the module is installed on this host.
func DebugPackage(module *stacks.Module) string {
	if module == nil || module.BuildID == "" {
		return ""
	}
	file, _ := firstELF([]string{module.Path}, ofBuild(module.BuildID))
	if file == nil {
		return ""
	}
	defer file.Close()
	if name := rpmOf(file); name != "" {
		return name + "-debuginfo"
	}
	return debianDebugPackage(debianPackageOf("/var/lib/dpkg/info", module.Path))
}

// rpmOf reads the note of systemd's "Package Metadata for Executable Files".
func rpmOf(file *elf.File) string {
	const noteHeader = 16
	note := elfimage.SectionData(file, ".note.package")
	var described struct{ Type, Name string }
	text := bytes.TrimRight(note[min(noteHeader, len(note)):], "\x00")
	if json.Unmarshal(text, &described) != nil || described.Type != "rpm" {
		return ""
	}
	return described.Name
}

// debianPackageOf searches dpkg's lists, in which a file of /usr/lib may stand as one of /lib.
func debianPackageOf(folder, path string) string {
	lists, _ := filepath.Glob(filepath.Join(folder, "*.list"))
	line, oldLine := []byte("\n"+path+"\n"), []byte("\n"+strings.TrimPrefix(path, "/usr")+"\n")
	for _, list := range lists {
		if text, _ := os.ReadFile(list); bytes.Contains(text, line) || bytes.Contains(text, oldLine) {
			name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(list), ".list"), ":")
			return name
		}
	}
	return ""
}

// debianDebugPackage knows the two common packages that do not follow the rule.
func debianDebugPackage(name string) string {
	python := regexp.MustCompile(`^(?:lib)?(python3\.\d+)`).FindStringSubmatch(name)
	switch {
	case name == "":
		return ""
	case name == "libc6":
		return "libc6-dbg"
	case python != nil:
		return python[1] + "-dbg"
	}
	return name + "-dbgsym"
}
