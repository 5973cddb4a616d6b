package remote

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfrig/perfrig/internal/rundir"
)

// Folders within that of a visit.
const (
	runDir  = "run"
	sentDir = "sent"
)

// Visit is a request on the host that carries it out.
type Visit struct {
	Request
	// Base stands in for the recipe's folder, unless it is empty.
	Base string
	// Out is where the run must be made.
	Out string

	out      *sender
	node     string // under Slurm, where the results need not travel
	progress atomic.Pointer[Progress]
	first    sync.Once
	sent     map[string]int64 // the sizes of the files that were sent
	recorded int64            // how much of executions.jsonl was
}

// Work carries a request out.
type Work func(context.Context, *Visit) error

// Serve is the far side of OverSSH. The end of its input cancels the work.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer, work Work) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	v := &Visit{out: &sender{to: stdout}, sent: map[string]int64{}}
	_ = v.out.send(message{Hello: protocol})
	defer v.out.beat()()
	dir, err := newVisitDir()
	if err != nil {
		return v.end(err)
	}
	giveUp := func() {
		cancel()
		// A write to nobody waits until TCP gives up, with the host still
		// tuned. Once this process is gone, its guardian restores it.
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			time.AfterFunc(farewell, func() { _ = self.Kill() })
		}
	}
	in := bufio.NewReaderSize(&watched{from: stdin, patience: silence, giveUp: giveUp}, 64<<10)
	if err = v.arrive(in, dir); err == nil {
		go func() {
			_, _ = io.Copy(io.Discard, in)
			cancel()
		}()
		err = v.carryOut(ctx, work)
	}
	_ = os.RemoveAll(dir)
	return v.end(err)
}

// newVisitDir lies beside the program, since /tmp is often small or in memory.
func newVisitDir() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cache := filepath.Dir(filepath.Dir(self))
	machine, _ := os.Hostname() // hosts may share a home, and not see each other's locks
	prefix := "work-" + rundir.Slug(machine) + "."
	left, _ := filepath.Glob(filepath.Join(cache, prefix+"*", runDir))
	for _, dir := range left {
		if manifest, err := rundir.ReadManifest(dir); err == nil && manifest.Status == rundir.Running && !rundir.IsActive(dir) {
			_ = os.RemoveAll(filepath.Dir(dir)) // its perfrig was killed
		}
	}
	return os.MkdirTemp(cache, prefix)
}

// arrive takes the files, and then the request.
func (v *Visit) arrive(in *bufio.Reader, dir string) (err error) {
	v.Out = filepath.Join(dir, runDir)
	if v.Base, err = os.UserHomeDir(); err != nil {
		return err
	}
	for {
		m, err := receive(in)
		switch {
		case err != nil:
			return err
		case m.Request != nil:
			v.Request = *m.Request
			return os.Chdir(v.Base)
		case m.File != nil:
			v.Base = filepath.Join(dir, sentDir)
			if err := store(v.Base, m.File, in); err != nil {
				return err
			}
		}
	}
}

// carryOut tells of progress only once a second: each message wakes sshd, and
// would do so just as an execution starts.
func (v *Visit) carryOut(ctx context.Context, work Work) error {
	ticking, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ticker := time.Tick(time.Second); ticking.Err() == nil; <-ticker {
			v.flushProgress()
		}
	}()
	return work(ctx, v)
}

func (v *Visit) flushProgress() {
	if latest := v.progress.Swap(nil); latest != nil {
		_ = v.out.send(message{Progress: latest})
	}
}

func (v *Visit) end(err error) error {
	if err != nil {
		return v.out.send(message{End: &ending{Error: err.Error()}})
	}
	return v.out.send(message{End: &ending{}})
}

// Started names the workloads, once they have been checked against this host.
func (v *Visit) Started(workloads []Workload) error { return v.out.send(message{Started: workloads}) }

// Progress tells how far the run has got.
func (v *Visit) Progress(progress Progress) {
	v.progress.Store(&progress)
	v.first.Do(v.flushProgress)
}

// Say passes a message on to the user.
func (v *Visit) Say(text string) { _ = v.out.send(message{Say: text}) }

// Write passes output on to the user.
func (v *Visit) Write(data []byte) (int, error) { return len(data), v.out.send(message{Output: data}) }
