package topology

import (
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

// Where the kernel describes CPUs and memory nodes, from the root.
const (
	CPUDir  = "sys/devices/system/cpu"
	NodeDir = "sys/devices/system/node"
)

// maxFile is above the largest file read here, the cpuinfo of 8192 CPUs.
const maxFile = 32 << 20

// CPUFile is the path of a file in one CPU's folder.
func CPUFile(cpu int, name string) string { return CPUDir + "/cpu" + strconv.Itoa(cpu) + "/" + name }

// Text reads a kernel file without the blanks around it.
func Text(fsys fs.FS, path string) (string, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile))
	return trim(string(data)), err
}

// trim also drops the NUL byte with which some kernels end a list.
func trim(text string) string { return strings.Trim(text, " \t\r\n\x00") }

// Word is Text for a file that may be missing: it is then empty.
func Word(fsys fs.FS, path string) string {
	text, _ := Text(fsys, path)
	return text
}

// Number reads a file that holds a whole number.
func Number(fsys fs.FS, path string) (int64, bool) {
	number, err := strconv.ParseInt(Word(fsys, path), 10, 64)
	return number, err == nil
}

// List reads a file that holds a list of CPUs or nodes.
func List(fsys fs.FS, path string) (Set, error) {
	text, err := Text(fsys, path)
	if err != nil {
		return nil, err
	}
	set, err := ParseList(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

// Names lists a folder, which may be missing.
func Names(fsys fs.FS, dir string) []string {
	entries, _ := fs.ReadDir(fsys, dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Numbered returns each N for which dir has an entry named prefix followed by N.
func Numbered(fsys fs.FS, dir, prefix string) Set {
	var ids []int
	for _, entry := range Names(fsys, dir) {
		digits, found := strings.CutPrefix(entry, prefix)
		if id, err := strconv.ParseUint(digits, 10, 31); found && err == nil {
			ids = append(ids, int(id))
		}
	}
	return NewSet(ids...)
}

// Chosen picks the value in force out of "always [madvise] never". Other text
// comes back as it is.
func Chosen(text string) string {
	_, rest, found := strings.Cut(text, "[")
	if !found {
		return text
	}
	word, _, _ := strings.Cut(rest, "]")
	return word
}

// Field returns the value of the first line that reads NAME: VALUE, or with
// another separator NAME=VALUE.
func Field(text, name, separator string) string {
	for line := range strings.Lines(text) {
		if key, value, found := strings.Cut(line, separator); found && strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
