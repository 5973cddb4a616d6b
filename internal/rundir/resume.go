package rundir

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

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
