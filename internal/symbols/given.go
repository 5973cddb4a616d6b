package symbols

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/perfdata"
)

// mostIndexed bounds the search of a folder that the user names.
const mostIndexed = 20_000

// CheckExtra tells why New would refuse a path.
func CheckExtra(path string) error { return new(Resolver).addExtra(path) }

func (r *Resolver) addExtra(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		r.folders = append(r.folders, path)
	case isELF(path):
		r.files = append(r.files, path)
	default:
		var listed []*Function
		listed, err = readJitdump(path)
		if err != nil {
			listed, err = readPerfMap(path)
		}
		r.given = newHistory(listed)
		if err == nil && len(listed) == 0 {
			return fmt.Errorf("%s is no folder, no ELF file and no list of lines like \"START SIZE NAME\"", path)
		}
	}
	return err
}

// indexFolders lists the ELF files in the user's folders by build id.
func (r *Resolver) indexFolders() map[string][]string {
	index, count := map[string][]string{}, 0
	for _, folder := range r.folders {
		// With the separator, a link to a folder is followed.
		_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
			count++
			if count > mostIndexed {
				return fs.SkipAll
			}
			if file, _, err := openELF(path); err == nil {
				id := shortID(buildIDOf(file))
				index[id] = append(index[id], path)
				file.Close()
			}
			return nil
		})
	}
	return index
}

// trusted lists the files that the user has given for a module without a build id.
func (r *Resolver) trusted(m *perfdata.Module) (paths []string) {
	for _, path := range r.files {
		if filepath.Base(path) == m.Name() || r.renamed() == m.Path {
			paths = append(paths, path)
		}
	}
	for _, folder := range r.folders {
		paths = append(paths, filepath.Join(folder, m.Path), filepath.Join(folder, m.Name()))
	}
	return paths
}

// findRenamed gives the path at which the user's file ran, where no module has its name or build id.
// That is known only if just one program of the recording has neither an id nor its own file.
func (r *Resolver) findRenamed() string {
	given, _, err := openELF(r.files[0])
	if err != nil {
		return ""
	}
	defer given.Close()
	whole, err := perfdata.Open(r.recording.Path)
	if err != nil {
		return ""
	}
	defer whole.Close()
	_ = whole.Samples(r.ctx, func(*perfdata.Sample) {}) // the walk itself reports a fault
	isLibrary := func(name string) bool { return strings.Contains(name+".", ".so.") }
	var lacking []string
	for _, m := range whole.Modules() {
		if m.Name() == filepath.Base(r.files[0]) || m.BuildID != "" && sameBuildID(m.BuildID, buildIDOf(given)) {
			return ""
		}
		isFile := m.Kind == perfdata.File && strings.HasPrefix(m.Path, "/") && !strings.HasPrefix(m.Path, "//")
		if !isFile || m.BuildID != "" || isLibrary(m.Name()) != isLibrary(filepath.Base(r.files[0])) {
			continue
		}
		if file, _ := r.openModule(m, m.Path); file != nil {
			file.close()
		} else if !slices.Contains(lacking, m.Path) {
			lacking = append(lacking, m.Path)
		}
	}
	if len(lacking) != 1 {
		return ""
	}
	return lacking[0]
}

// adopt gives the module's own copy of a function of the user's list, which may be nil.
func (m *module) adopt(listed *Function, mapping *perfdata.Mapping) *Function {
	if listed == nil {
		return nil
	}
	key := adoption{listed, mapping.OffsetOf(listed.Offset)}
	if m.adopted[key] == nil {
		own := *listed
		own.Offset, own.module = key.offset, m
		m.adopted[key] = &own
	}
	return m.adopted[key]
}

type adoption struct {
	listed *Function
	offset uint64
}
