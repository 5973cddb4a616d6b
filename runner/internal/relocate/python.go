package relocate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

const pythonPath = "PYTHONPATH"

var (
	importLine = lazyregexp.New(`^import[ \t]+(\w+)`)
	// Setuptools writes MAPPING = {'name': '/path'}, and the editables library map_module('name', '/path').
	mappedModule = lazyregexp.New(`['"]([\w.]+)['"][:,]\s*['"](/[^'"]*)['"]`)
	// Python ignores PYTHONPATH with -E or -I.
	isolated   = lazyregexp.New(`\b(?:python|pypy)[\d.]*(?:\s+-[bBdOqsSuv]+)*\s+-[bBdOqsSuv]*[EI]`)
	assignment = lazyregexp.New(`\bPYTHONPATH=(\S*)`)
)

// imports collects what must come ahead of site-packages, where an editable install leads to the checkout.
type imports struct {
	Tree
	folders []string          // of the work tree
	modules map[string]string // by name: a path in the work tree, or "" for one that only the checkout has
	// unmovable says why an install cannot be led to the work tree.
	unmovable error
}

// pythonPath returns the PYTHONPATH with which a command imports the work tree's packages, or "" if it needs none.
func (t Tree) pythonPath(ctx context.Context, c mention.Command) (string, error) {
	im := &imports{Tree: t, modules: map[string]string{}}
	own := filepath.SplitList(c.Getenv(pythonPath))
	for _, site := range c.SitePackages(ctx) {
		if !fresh.IsWithin(t.RunDir, site) {
			im.readSite(site, c)
		}
	}
	if len(c.Pythons()) == 0 { // nothing says that the command runs Python at all
		im.unmovable = nil
	}
	if len(im.folders) == 0 && len(im.modules) == 0 {
		return "", im.unmovable
	}
	standIns, err := im.writeStandIns()
	path := strings.Join(slices.Concat(own, im.folders, standIns), string(filepath.ListSeparator))
	return path, errors.Join(err, im.unmovable, im.checkHeeded(c))
}

func (im *imports) readSite(site string, c mention.Command) {
	entries, _ := os.ReadDir(site) // Python lists folders that do not exist
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".pth" && filepath.Ext(entry.Name()) != ".egg-link" {
			continue
		}
		for line := range strings.Lines(mention.ReadText(filepath.Join(site, entry.Name()))) {
			line = strings.TrimSpace(line)
			module := importLine().FindStringSubmatch(line)
			switch {
			case module != nil:
				im.readFinder(filepath.Join(site, module[1]+".py"))
			case line != "" && line != "." && line[0] != '#':
				im.addFolder(mention.Command{Dir: site}.Abs(line))
			}
		}
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".dist-info" {
			im.checkCopy(filepath.Join(site, entry.Name()), c)
		}
	}
}

// own returns the work tree's path for one of the checkout's own code, or "".
func (im *imports) own(path string) string {
	inside, found := im.inside(path)
	if !found || mention.InEnvironment(filepath.Join(im.Checkout, inside)) {
		return ""
	}
	return filepath.Join(im.Dir, inside)
}

// addFolder takes a folder that an install has put on sys.path.
func (im *imports) addFolder(folder string) {
	own := im.own(folder)
	if own == "" || slices.Contains(im.folders, own) {
		return
	}
	im.folders = append(im.folders, own)
	has := modulesIn(own)
	for _, name := range modulesIn(folder) {
		if !slices.Contains(has, name) {
			im.modules[name] = ""
		}
	}
}

func modulesIn(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Name(), ".")
		sources, _ := filepath.Glob(filepath.Join(fresh.Escape(folder), fresh.Escape(entry.Name()), "*.py"))
		isModule := slices.Contains([]string{".py", ".so"}, filepath.Ext(entry.Name())) || len(sources) > 0
		if isModule && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// readFinder takes the import hook of an install that maps each package by itself.
func (im *imports) readFinder(file string) {
	text := mention.ReadText(file)
	mapped := false
	for _, match := range mappedModule().FindAllStringSubmatch(text, -1) {
		own := im.own(strings.TrimSuffix(match[2], "/__init__.py"))
		if own != "" {
			im.addModule(match[1], own)
			mapped = true
		}
	}
	// A hook that goes first is asked before PYTHONPATH, as those of meson-python and scikit-build-core are.
	mentions := mapped || strings.Contains(text, im.Checkout+"/")
	if mentions && (!mapped || strings.Contains(text, "meta_path.insert")) {
		im.unmovable = fmt.Errorf("%s makes Python import your checkout; let the build install the package "+
			"into a virtual environment of the revision's own", file)
	}
}

func (im *imports) addModule(name, own string) {
	if !fresh.Exists(own) && fresh.Exists(own+".py") {
		own += ".py"
	}
	// Its parent is the better entry, as the package then knows where its own files are.
	parent, isNamesake := strings.CutSuffix(strings.TrimSuffix(own, ".py"), "/"+strings.ReplaceAll(name, ".", "/"))
	switch {
	case !fresh.Exists(own):
		im.modules[name] = ""
	case !isNamesake || !fresh.IsWithin(im.Dir, parent):
		im.modules[name] = own
	case !slices.Contains(im.folders, parent):
		im.folders = append(im.folders, parent)
	}
}

// checkCopy looks for a package that pip install has copied from the checkout, and that the work tree does not hide.
func (im *imports) checkCopy(distInfo string, c mention.Command) {
	var origin struct {
		URL string `json:"url"`
		Dir *struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	err := json.Unmarshal([]byte(mention.ReadText(filepath.Join(distInfo, "direct_url.json"))), &origin)
	if err != nil || origin.Dir == nil || origin.Dir.Editable {
		return
	}
	source, err := url.Parse(origin.URL)
	if err != nil || im.own(source.Path) == "" {
		return
	}
	var hidden []string
	for _, folder := range filepath.SplitList(c.Getenv(pythonPath)) {
		hidden = append(hidden, modulesIn(c.Abs(folder))...)
	}
	for _, folder := range scriptFolders(c) {
		hidden = append(hidden, modulesIn(folder)...)
	}
	for line := range strings.Lines(mention.ReadText(filepath.Join(distInfo, "RECORD"))) {
		if slices.Contains(hidden, line[:max(0, strings.IndexAny(line, "/.,"))]) {
			return
		}
	}
	im.unmovable = fmt.Errorf("%s is a copy of your checkout's code; install it in the build (pip install .), "+
		"or as editable (pip install -e .)", strings.TrimSuffix(distInfo, ".dist-info"))
}

// scriptFolders returns the folders that Python puts first on sys.path: those of the scripts, or else the current one.
func scriptFolders(c mention.Command) []string {
	var folders []string
	for _, path := range c.Paths() {
		if filepath.Ext(path) == ".py" && fresh.Exists(path) {
			folders = append(folders, filepath.Dir(path))
		}
	}
	if folders == nil {
		return []string{c.Dir}
	}
	return folders
}

// writeStandIns makes a folder with a link for each module that has another name in the work
// tree, and with a module that fails for each that Python would otherwise find in the checkout.
func (im *imports) writeStandIns() ([]string, error) {
	if len(im.modules) == 0 {
		return nil, nil
	}
	folder, err := os.MkdirTemp(filepath.Dir(im.Dir), "python-")
	if err != nil {
		return nil, err
	}
	for name, own := range im.modules {
		path := filepath.Join(folder, strings.ReplaceAll(name, ".", "/"))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777))
		switch {
		case own == "":
			source := fmt.Sprintf("raise ModuleNotFoundError(%q, name=%q)\n", "this revision has no module "+name, name)
			err = errors.Join(err, os.WriteFile(path+".py", []byte(source), 0o666))
		case filepath.Ext(own) == ".py":
			err = errors.Join(err, os.Symlink(own, path+".py"))
		default:
			err = errors.Join(err, os.Symlink(own, path))
		}
	}
	return []string{folder}, err
}

// checkHeeded refuses a command that keeps PYTHONPATH from its Python.
func (im *imports) checkHeeded(c mention.Command) error {
	text := strings.Join(c.Texts(), " ")
	if isolated().MatchString(text) {
		return errors.New("an editable install leads Python to your checkout, and -E or -I keeps it there; " +
			"leave that out")
	}
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		value := strings.Trim(match[1], `"';`)
		leads := slices.ContainsFunc(filepath.SplitList(value), func(entry string) bool {
			return slices.Contains(im.folders, c.Abs(entry))
		})
		if !leads && !strings.Contains(value, "$") {
			return fmt.Errorf("an editable install leads Python to your checkout, and %s keeps it there; "+
				"add :$PYTHONPATH to it, or set it under env", match[0])
		}
	}
	return nil
}
