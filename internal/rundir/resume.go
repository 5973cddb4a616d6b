package rundir

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/secret"
)

// SetAsideFile holds the lines that a resume has taken out of ExecutionsFile. Their folders stay.
const SetAsideFile = "set-aside.jsonl"

// Idle is a run as it was read while no perfrig was writing it.
type Idle struct {
	*Run
	manifest, executions fs.FileInfo
}

// OpenIdle reads a run that is to be resumed. It changes nothing.
func OpenIdle(dir string) (idle *Idle, err error) {
	if IsActive(dir) {
		return nil, goingOn(dir)
	}
	idle = &Idle{}
	if idle.manifest, err = os.Stat(filepath.Join(dir, ManifestFile)); err != nil {
		return nil, err
	}
	if idle.executions, err = os.Stat(filepath.Join(dir, ExecutionsFile)); err != nil {
		return nil, err
	}
	if idle.Run, err = Open(dir); err != nil {
		return nil, err
	}
	return idle, nil
}

func goingOn(dir string) error { return fmt.Errorf("%s is still going on, in another perfrig", dir) }

// Written is when the run was last at work, by this machine's clock. Until then its own hooks may have
// written files: those after the last execution that was stored, and those before one that never ended.
func (i *Idle) Written() time.Time {
	times := []time.Time{i.executions.ModTime(), i.manifest.ModTime()}
	folders, _ := os.ReadDir(filepath.Join(i.Dir, ExecutionsDir)) // a run may have none
	if len(folders) > 0 {
		newest := slices.MaxFunc(folders, func(a, b fs.DirEntry) int { return idOf(a) - idOf(b) })
		if info, err := newest.Info(); err == nil {
			times = append(times, info.ModTime())
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func idOf(folder fs.DirEntry) int {
	number, _, _ := strings.Cut(folder.Name(), "-")
	id, _ := strconv.Atoi(number)
	return id
}

// Reopen goes on with the run. Of several perfrigs that have read it, only one can:
// the others find it locked, or changed since they made their plans.
func (i *Idle) Reopen() (*Writer, error) {
	abs, err := filepath.Abs(i.Dir)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(abs, ExecutionsFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	switch {
	case !tryHold(file):
		err = goingOn(i.Dir)
	case !unchanged(i.manifest, abs) || !unchanged(i.executions, abs):
		err = fmt.Errorf("%s was resumed by another perfrig meanwhile", i.Dir)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Writer{
		Dir: i.Dir, Abs: abs, Manifest: i.Manifest, stored: i.secrets, executions: file, size: i.executions.Size(),
	}, nil
}

func unchanged(before fs.FileInfo, dir string) bool {
	now, err := os.Stat(filepath.Join(dir, before.Name()))
	return err == nil && os.SameFile(before, now) && now.Size() == before.Size() &&
		now.ModTime().Equal(before.ModTime())
}

// Abandon lets go of a run that was reopened, and leaves it as it was.
func (w *Writer) Abandon() error { return w.executions.Close() }

// SetAside moves the executions that keep refuses to SetAsideFile, and with them any line that a crash cut off.
// It returns the highest id in use, which may be that of a folder whose execution never ended.
func (w *Writer) SetAside(keep func(*Execution) bool) (lastID int, err error) {
	if err := w.forgetStored(); err != nil {
		return 0, err
	}
	folders, _ := os.ReadDir(filepath.Join(w.Abs, ExecutionsDir)) // a run may have none
	for _, folder := range folders {
		lastID = max(lastID, idOf(folder))
	}
	err = w.rewrite(func(line []byte) ([]byte, error) {
		e, damage := parseExecution(line)
		if damage == nil {
			lastID = max(lastID, e.ID)
		}
		if damage == nil && keep(e) {
			return line, nil
		}
		aside, err := os.OpenFile(filepath.Join(w.Abs, SetAsideFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return nil, err
		}
		_, err = aside.Write(line)
		return nil, errors.Join(err, aside.Close())
	})
	return lastID, err
}

// Revise replaces the execution that has the same id. Unlike Amend, it reads all of them.
func (w *Writer) Revise(revised *Execution) error {
	return w.rewrite(func(line []byte) ([]byte, error) {
		if e, damage := parseExecution(line); damage == nil && e.ID == revised.ID {
			return encode(secret.HideIn(w.Secrets, revised), "")
		}
		return line, nil
	})
}

// rewrite replaces ExecutionsFile whole or not at all. The new file is locked before it gets that name.
func (w *Writer) rewrite(edit func(line []byte) ([]byte, error)) error {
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
	out := bufio.NewWriter(draft)
	var size int64
	err = eachLine(old, func(_ int, line []byte) error {
		edited, err := edit(append(bytes.TrimSpace(line), '\n'))
		size += int64(len(edited))
		_, _ = out.Write(edited) // Flush tells of a fault
		return err
	})
	if err = errors.Join(err, out.Flush()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, draft.Close(), os.Remove(draft.Name()))
	}
	_ = w.executions.Close()
	w.executions, w.size, w.appendedAt = draft, size, size
	return nil
}
