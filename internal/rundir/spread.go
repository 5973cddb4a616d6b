package rundir

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// ShardsDir holds what other hosts have made, until it is merged into the run.
const ShardsDir = "shards"

// Spread says how a run was laid out over other hosts, and how far each got.
type Spread struct {
	On     []string `json:"on"`              // as given to --on
	Share  bool     `json:"share,omitempty"` // each workload runs on one of them, not on all
	Sbatch []string `json:"sbatch,omitempty"`
	Root   string   `json:"root,omitempty"` // the tree on which the hosts' setup is rehearsed
	// Job names a Slurm job whose results have not all been merged.
	Job   string `json:"job,omitempty"`
	Parts []Part `json:"parts"`
}

// Part is one workload on one host. Its variants take turns, so it is run whole or again.
type Part struct {
	On       string `json:"on"`
	Workload string `json:"workload"` // with its matrix values
	Planned  int    `json:"planned"`
	Host     string `json:"host,omitempty"`
	Done     bool   `json:"done"`
	Cause    string `json:"cause,omitempty"` // why it is not done
}

// Reopen goes on with a run that no perfrig is writing.
func Reopen(dir string) (*Writer, error) {
	if IsActive(dir) {
		return nil, fmt.Errorf("%s is still going on", dir)
	}
	manifest, err := ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	w := &Writer{Dir: dir, Manifest: *manifest}
	if w.Abs, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if w.executions, err = os.OpenFile(filepath.Join(dir, ExecutionsFile), os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return nil, err
	}
	hold(w.executions)
	w.size, err = w.executions.Seek(0, io.SeekEnd)
	return w, err
}

// Retain removes the executions that keep refuses, with their folders, and any
// line that a crash cut off.
func (w *Writer) Retain(keep func(*Execution) bool) error {
	path := filepath.Join(w.Abs, ExecutionsFile)
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	draft, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	hold(draft)
	next := &Writer{executions: draft}
	var folders []string
	err = Scan(old, func(e *Execution, damage error) error {
		switch {
		case damage != nil:
		case keep(e):
			return next.Append(e)
		case filepath.Dir(filepath.FromSlash(e.Folder)) == ExecutionsDir:
			folders = append(folders, e.Folder)
		}
		return nil
	})
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, draft.Close(), os.Remove(draft.Name()))
	}
	_ = w.executions.Close()
	w.executions, w.size = draft, next.size
	for _, folder := range folders {
		err = errors.Join(err, os.RemoveAll(filepath.Join(w.Abs, folder)))
	}
	return err
}

// Scan gives each line of an executions.jsonl to visit, or why it cannot be used.
func Scan(lines io.Reader, visit func(e *Execution, damage error) error) error {
	scanner := bufio.NewScanner(lines)
	for scanner.Buffer(nil, maxRecord); scanner.Scan(); {
		if err := visit(parseExecution(scanner.Bytes())); err != nil {
			return err
		}
	}
	return scanner.Err()
}
