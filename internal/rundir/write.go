package rundir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/perfrig/perfrig/internal/secret"
)

// Writer stores a run as it goes.
type Writer struct {
	Dir string // as the user will name it
	Abs string
	Manifest
	// Secrets are hidden in all that is stored. The Manifest in memory keeps them.
	Secrets *secret.Set

	stored     *secret.Set     // those that a resumed run holds on disk
	cleaned    map[string]bool // the folders that hold none
	executions *os.File
	size       int64    // of the whole lines in executions
	appendedAt int64    // where the lines of the last Append start
	reserve    *os.File // nil if there is none
}

// CheckTarget refuses a folder for a new run unless it is missing or empty.
func CheckTarget(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot store the run: %w", err)
	case IsRunListing(entries):
		return fmt.Errorf("%s already holds a run, and a run is never overwritten; choose another folder", dir)
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty; a run needs a folder of its own", dir)
	}
	return nil
}

// Create starts a run in dir, or when that is empty in a new folder under DefaultRoot.
func Create(dir string, manifest Manifest) (*Writer, error) {
	var err error
	if dir == "" {
		dir, err = newFolder(manifest)
	} else if err = CheckTarget(dir); err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return nil, err
	}
	w := &Writer{Dir: dir, Manifest: manifest, Secrets: manifest.Secrets(os.Environ())}
	w.Format, w.Status = Format, Running
	if w.Abs, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	// Of two perfrigs that were given one folder, only one creates this file.
	w.executions, err = os.OpenFile(filepath.Join(dir, ExecutionsFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND,
		0o666)
	if err != nil {
		return nil, err
	}
	hold(w.executions)
	if err := w.Save(); err != nil {
		_ = w.executions.Close()
		_ = os.Remove(w.executions.Name())
		return nil, cannotStore(err)
	}
	w.setRoomAside()
	return w, nil
}

// setRoomAside lets Close store how the run ended even when the disk is full.
// The file has no name, so a kill leaves nothing behind.
func (w *Writer) setRoomAside() {
	const growth = 16 << 10
	manifest, err := os.Stat(filepath.Join(w.Abs, ManifestFile))
	if err != nil {
		return
	}
	if w.reserve, err = os.CreateTemp(w.Abs, ".reserve"); err == nil {
		_ = os.Remove(w.reserve.Name())
		_, _ = w.reserve.Write(make([]byte, manifest.Size()+growth))
	}
}

func newFolder(manifest Manifest) (string, error) {
	if err := os.MkdirAll(DefaultRoot, 0o777); err != nil {
		return "", cannotStore(err)
	}
	ignore := filepath.Join(DefaultRoot, ".gitignore")
	if _, err := os.Lstat(ignore); err != nil {
		_ = os.WriteFile(ignore, []byte("*\n"), 0o666)
	}
	name := filepath.Join(DefaultRoot, manifest.Started.UTC().Format("20060102T150405Z")+"-"+Slug(manifest.Recipe.Name))
	for attempt, dir := 2, name; ; attempt++ {
		switch err := os.Mkdir(dir, 0o777); {
		case err == nil:
			return dir, nil
		case !errors.Is(err, fs.ErrExist):
			return "", cannotStore(err)
		}
		dir = fmt.Sprintf("%s-%d", name, attempt)
	}
}

func cannotStore(err error) error {
	return fmt.Errorf("cannot store the run: %w; name another place with --out", err)
}

// Append stores finished executions. When the disk is full it leaves no half line.
func (w *Writer) Append(executions ...*Execution) error {
	var lines []byte
	for _, execution := range executions {
		line, err := encode(secret.HideIn(w.Secrets, execution), "")
		if err != nil {
			return err
		}
		lines = append(lines, line...)
	}
	if _, err := w.executions.Write(lines); err != nil {
		_ = w.executions.Truncate(w.size)
		return err
	}
	w.appendedAt = w.size
	w.size += int64(len(lines))
	return nil
}

// Amend replaces what the last Append stored.
func (w *Writer) Amend(executions ...*Execution) error {
	if err := w.executions.Truncate(w.appendedAt); err != nil {
		return err
	}
	w.size = w.appendedAt
	return w.Append(executions...)
}

// Save writes run.json.
func (w *Writer) Save() error {
	text, err := encode(secret.HideIn(w.Secrets, w.Manifest), "  ")
	if err != nil {
		return err
	}
	return Replace(filepath.Join(w.Abs, ManifestFile), text)
}

// Close saves run.json, and marks the run as no longer being written.
func (w *Writer) Close() error {
	if w.reserve != nil {
		_ = w.reserve.Close()
	}
	return errors.Join(w.hideInTheRest(), w.Save(), w.executions.Close())
}

func encode(value any, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.Bytes(), err
}
