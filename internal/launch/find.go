package launch

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/tools"
)

// Command makes the request for a command, finding its program as a shell in
// dir with that environment would.
func Command(args, env []string, dir string) (*Request, error) {
	if slices.ContainsFunc(slices.Concat(args, env), func(word string) bool { return strings.Contains(word, "\x00") }) {
		return nil, fmt.Errorf("%q: an argument or variable holds a NUL byte", args[0])
	}
	path, err := find(args[0], env, dir)
	if err != nil {
		return nil, err
	}
	request := &Request{Path: path, Args: args, Env: env, Dir: dir}
	first := firstLine(path)
	interpreter, isScript := bytes.CutPrefix(first, []byte("#!"))
	words := strings.Fields(string(interpreter))
	switch {
	case isScript && bytes.HasSuffix(first, []byte("\r")):
		return nil, fmt.Errorf("%s has Windows line ends, so its #! line names no interpreter; "+
			"convert it with dos2unix", args[0])
	case isScript && len(words) > 0 && filepath.IsAbs(words[0]) && !tools.IsExecutable(words[0]):
		return nil, fmt.Errorf("%s needs the interpreter %s, which is not there", args[0], words[0])
	case !isScript && first != nil && !bytes.ContainsAny(first, "\x00\x7f"):
		// The kernel refuses text with no #! line, and shells run it themselves.
		request.Path = "/bin/sh"
		request.Args = append([]string{"/bin/sh", path}, args[1:]...)
	}
	return request, nil
}

func find(name string, env []string, dir string) (string, error) {
	// Joining would clean the path, and link/.. is not the folder that holds the link.
	within := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return dir + "/" + strings.TrimPrefix(path, "./")
	}
	if strings.Contains(name, "/") {
		info, err := os.Stat(within(name))
		switch {
		case err != nil:
			return "", fmt.Errorf("%s: no such program in %s", name, filepath.Dir(within(name)))
		case info.IsDir():
			return "", fmt.Errorf("%s is a folder, not a program", name)
		case !tools.IsExecutable(within(name)):
			return "", fmt.Errorf("%s is not executable; run chmod +x on it, or put its interpreter in front", name)
		}
		return within(name), nil
	}
	search := "/usr/local/bin:/usr/bin:/bin"
	for _, entry := range env {
		if value, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			search = value
		}
	}
	for _, folder := range filepath.SplitList(search) {
		if path := within(filepath.Join(folder, name)); tools.IsExecutable(path) {
			return path, nil
		}
	}
	if tools.IsExecutable(within(name)) {
		return "", fmt.Errorf("%s is not on PATH; did you mean ./%s?", name, name)
	}
	if strings.Contains(search, "$PATH") || strings.Contains(search, "${PATH}") {
		return "", fmt.Errorf("%s is not on PATH, which is %s to the letter; "+
			"a recipe names the inherited one as {{env.PATH}}", name, search)
	}
	return "", tools.Missing(name)
}

// firstLine is nil when the file cannot be read.
func firstLine(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return line
}
