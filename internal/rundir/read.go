package rundir

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/resolved"
)

const (
	maxManifest = 256 << 20
	maxRecord   = 16 << 20
)

// Run is a run directory as it was read.
type Run struct {
	Dir string
	// Unpacked is where the files are, if Dir is a pack.
	Unpacked string
	Manifest
	Executions []*Execution
	// Damaged describes the lines of executions.jsonl that could not be used.
	Damaged []string
}

// IsRun reports whether dir is a run directory.
func IsRun(dir string) bool {
	for _, name := range []string{ManifestFile, ExecutionsFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return false
		}
	}
	return true
}

// IsRunListing is IsRun for a folder whose entries are at hand.
func IsRunListing(entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	return has(ManifestFile) && has(ExecutionsFile)
}

// ReadManifest reads run.json alone.
func ReadManifest(dir string) (*Manifest, error) {
	path := filepath.Join(dir, ManifestFile)
	data, err := input.ReadFile(path, maxManifest)
	if err != nil {
		return nil, err
	}
	var manifest Manifest
	err = json.Unmarshal(data, &manifest) // a field of another type still leaves Format set
	switch {
	case manifest.Format > Format:
		return nil, fmt.Errorf("%s: format %d is newer than this perfrig reads (%d); upgrade perfrig", path, manifest.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case manifest.Format < 1:
		return nil, fmt.Errorf(`%s has no "format": it was not written by perfrig`, path)
	}
	return &manifest, nil
}

// Open reads a run, finished or not. A line that was cut off or damaged costs
// only that execution.
func Open(dir string) (*Run, error) {
	manifest, err := ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, ExecutionsFile)
	file, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	run := &Run{Dir: dir, Manifest: *manifest}
	if err := run.readExecutions(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return run, nil
}

func (r *Run) readExecutions(lines io.Reader) error {
	scanner := bufio.NewScanner(lines)
	scanner.Buffer(nil, maxRecord)
	for number := 1; scanner.Scan(); number++ {
		if len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		execution, err := parseExecution(scanner.Bytes())
		if err != nil {
			r.Damaged = append(r.Damaged, fmt.Sprintf("%s:%d: %v", ExecutionsFile, number, err))
			continue
		}
		if last := len(r.Executions) - 1; last >= 0 && slices.Equal(execution.Unavailable, r.Executions[last].Unavailable) {
			execution.Unavailable = slices.Clip(r.Executions[last].Unavailable) // the same sentences are half of every record
		}
		r.Executions = append(r.Executions, execution)
	}
	return scanner.Err()
}

func parseExecution(line []byte) (*Execution, error) {
	var e Execution
	switch err := json.Unmarshal(line, &e); {
	case err != nil:
		return nil, err
	case e.Outcome == "":
		return nil, errors.New("no outcome")
	case e.Outcome.Succeeded() && e.Times == nil:
		return nil, errors.New("no times")
	case e.Folder != "" && !filepath.IsLocal(filepath.FromSlash(e.Folder)):
		return nil, fmt.Errorf("folder %q lies outside the run", e.Folder)
	}
	return &e, nil
}

// Series returns the part of the recipe that a key names, or nil.
func (m *Manifest) Series(key resolved.Key) *resolved.Series {
	for i := range m.Recipe.Series {
		if m.Recipe.Series[i].Equal(key) {
			return &m.Recipe.Series[i]
		}
	}
	return nil
}

// Host returns the host of that name, or nil.
func (m *Manifest) Host(name string) *Host {
	for i := range m.Hosts {
		if m.Hosts[i].Name == name {
			return &m.Hosts[i]
		}
	}
	return nil
}
