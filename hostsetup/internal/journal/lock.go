package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/perfrig/perfrig/hostsetup/internal/tree"
)

const (
	// lockFile is closed to others, any of whom could otherwise hold it for ever.
	lockFile = Dir + "/lock"
	// madeRun marks a copy that had no run/, so that it can be left as it was.
	madeRun = Dir + "/made-run"
	// guardianTime is how long a guardian may take to restore a large machine.
	guardianTime = time.Minute
	// maxMisses is how often the folder may be gone because a holder tidied up.
	maxMisses = 20
)

// BusyError says that another perfrig is tuning the host.
type BusyError struct{ PID int }

func (e BusyError) Error() string {
	return fmt.Sprintf("another perfrig (pid %d) is tuning this host; wait until it ends", e.PID)
}

// Lock is the right to change a host and its journal. A guardian inherits the
// open file, so the lock is free only when neither it nor its owner is left.
type Lock struct {
	File *os.File
	Tree *tree.Tree
}

// Acquire takes the lock. It fails at once if the holder runs, and waits if
// only the holder's guardian is left, restoring.
func Acquire(t *tree.Tree) (*Lock, error) {
	misses := 0
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		file, err := tryLock(t)
		if errors.Is(err, fs.ErrNotExist) && misses < maxMisses {
			misses++
		} else if err != nil {
			return nil, fmt.Errorf("cannot lock %s: %w", t.Show(lockFile), err)
		}
		if file != nil {
			holder, _ := json.Marshal(ProcessOf(os.Getpid()))
			_ = file.Truncate(0) // the name only improves a message
			_, _ = file.Write(holder)
			return &Lock{File: file, Tree: t}, nil
		}
		var holder Process
		data, _ := t.Root.ReadFile(lockFile)
		if json.Unmarshal(data, &holder) == nil && holder.Alive() || time.Since(start) > guardianTime {
			return nil, BusyError{holder.PID}
		}
	}
}

// tryLock returns no file when the lock is held.
func tryLock(t *tree.Tree) (*os.File, error) {
	if err := makeDir(t); err != nil {
		return nil, err
	}
	// The holder's name would be written through a link.
	if err := trusted(t, lockFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := t.Root.OpenFile(lockFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	locked, err := flock(file)
	if locked {
		// The last holder deletes the file, perhaps after it was opened here.
		opened, _ := file.Stat()
		if named, err := t.Root.Stat(lockFile); err == nil && os.SameFile(opened, named) {
			return file, nil
		}
	}
	return nil, errors.Join(err, file.Close())
}

func makeDir(t *tree.Tree) error {
	err := t.Root.Mkdir(path.Dir(Dir), 0o755)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	made := err == nil
	switch err := t.Root.Mkdir(Dir, 0o755); {
	case errors.Is(err, fs.ErrExist):
		return trusted(t, Dir)
	case err != nil:
		return err
	case made:
		if err := t.Root.WriteFile(madeRun, nil, 0o644); err != nil {
			return err
		}
	}
	return t.Root.Chmod(Dir, 0o755) // whatever the umask
}

// Release gives the lock up, and leaves no trace unless a journal stays.
func (l *Lock) Release() {
	root := l.Tree.Root
	_, err := root.Lstat(File)
	done := errors.Is(err, fs.ErrNotExist)
	made := done && root.Remove(madeRun) == nil
	_ = root.Remove(lockFile)
	_ = l.File.Close()
	if done && root.Remove(Dir) == nil && made {
		_ = root.Remove(path.Dir(Dir)) // it stays if anything else has moved in
	}
}

// Inherit takes over the lock from an open descriptor that this process was given.
func Inherit(t *tree.Tree, descriptor uintptr) (*Lock, error) {
	file := os.NewFile(descriptor, lockFile)
	given, givenErr := file.Stat()
	named, namedErr := t.Root.Stat(lockFile)
	if givenErr != nil || namedErr != nil || !os.SameFile(given, named) {
		return nil, errors.New("only perfrig itself starts a guardian")
	}
	return &Lock{File: file, Tree: t}, nil
}
