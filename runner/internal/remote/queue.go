package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/tools"
)

const (
	eventsSuffix = ".events"
	// The queue is asked less and less often, to spare the controller.
	firstLook, lastLook = 200 * time.Millisecond, 10 * time.Second
	// A controller may be away for controllerPatience. What a node has written
	// may take visibleWithin to show, which is NFS's default for a folder.
	controllerPatience = 5 * time.Minute
	visibleWithin      = time.Minute
)

// queued is a task as squeue shows it. The zero value is one that Slurm has forgotten.
type queued struct{ state, node, reason string }

// over is by the job state codes in squeue's manual.
func (q queued) over() bool {
	return slices.Contains([]string{
		"", "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
		"REVOKED", "TIMEOUT",
	}, q.state)
}

func (j *Job) queue() (map[int]queued, error) {
	text, err := slurm(nil, nil, "squeue", "--noheader", "--all", "--array", "--states=all",
		"--name="+filepath.Base(j.Dir), "--format=%K|%T|%N|%r")
	return parseQueue(text), err
}

// parseQueue passes over any line that is not a task's, such as a site's banner.
func parseQueue(text string) map[int]queued {
	tasks := map[int]queued{}
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 4); len(fields) == 4 {
			if task, err := strconv.Atoi(fields[0]); err == nil {
				tasks[task] = queued{fields[1], fields[2], fields[3]}
			}
		}
	}
	return tasks
}

// summary reads like "2 running, 5 pending (Resources)".
func summary(tasks map[int]queued) string {
	counts, reason := map[string]int{}, ""
	for _, task := range slices.Sorted(maps.Keys(tasks)) {
		q := tasks[task]
		counts[strings.ToLower(q.state)]++
		if q.state == "PENDING" && reason == "" && q.reason != "None" {
			reason = " (" + q.reason + ")"
		}
	}
	var words []string
	for _, state := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
		words = append(words, fmt.Sprint(counts[state], " ", state, map[string]string{"pending": reason}[state]))
	}
	return strings.Join(words, ", ")
}

// TaskListener also learns how its task ended.
type TaskListener interface {
	Listener
	Ended(error)
}

// followed is a task whose end has not been seen.
type followed struct {
	TaskListener
	read      int64 // of its events
	overSince time.Time
	// state is the latest that Slurm has shown. It forgets a task MinJobAge after its end, which may be seconds.
	state     string
	announced *Delivery
}

// Follow passes on what the tasks tell, until all have left the queue. It takes
// a listener for each task, and nil for one that needs none. Cancelling ctx
// cancels the job. After an error, the job may still be there.
func (j *Job) Follow(ctx context.Context, listeners []TaskListener, state func(string)) error {
	open := map[int]*followed{}
	for task, listener := range listeners {
		if listener != nil {
			open[task] = &followed{TaskListener: listener}
		}
	}
	started, interrupt := time.Now(), ctx.Done()
	deadline := started.Add(controllerPatience)
	for {
		tasks, err := j.queue()
		if err == nil {
			state(summary(tasks))
			maps.DeleteFunc(open, func(task int, f *followed) bool { return j.look(task, f, tasks[task]) })
			if maps.DeleteFunc(tasks, func(_ int, q queued) bool { return q.over() }); len(open)+len(tasks) == 0 {
				return nil
			}
			if interrupt != nil {
				deadline = time.Now().Add(controllerPatience)
			}
		}
		if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("the job %s may still be in the queue", filepath.Base(j.Dir)), err)
		}
		select {
		case <-interrupt:
			if err := j.Cancel(); err != nil {
				return err
			}
			started, interrupt, deadline = time.Now(), nil, time.Now().Add(2*farewell)
		case <-time.After(min(firstLook+time.Since(started)/20, lastLook)):
		}
	}
}

// look reports whether the task has ended, and tells its listener so.
func (j *Job) look(task int, f *followed, q queued) bool {
	f.state = cmp.Or(q.state, f.state)
	if q.state == "PENDING" {
		return false
	}
	last, err := f.readEvents(j.taskPath(task, eventsSuffix))
	if !last && !q.over() {
		return false
	}
	if f.overSince.IsZero() {
		f.overSince = time.Now()
	}
	mayHaveCompleted := slices.Contains([]string{"RUNNING", "COMPLETING", "COMPLETED"}, f.state)
	if !last && mayHaveCompleted && time.Since(f.overSince) < visibleWithin {
		return false
	}
	if !last {
		err = j.obituary(task, q)
	}
	if f.announced != nil {
		_ = os.Truncate(j.taskPath(task, eventsSuffix), 0)
		err = errors.Join(err, f.Deliver(f.announced)) // with the executions that it had stored
	}
	f.Ended(err)
	return true
}

// readEvents goes on from where it stopped, which may be within a line that is being written.
func (f *followed) readEvents(path string) (last bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, nil
	}
	defer file.Close()
	if _, err := file.Seek(f.read, io.SeekStart); err != nil {
		return true, err
	}
	for lines := bufio.NewReader(file); ; {
		m, err := receive(lines)
		if err != nil {
			return false, nil
		}
		at, _ := file.Seek(0, io.SeekCurrent)
		f.read = at - int64(lines.Buffered())
		if m.Announced != nil {
			f.announced = m.Announced
		}
		if m.Delivery != nil {
			f.announced = nil
			_ = os.Truncate(path, 0) // or a perfrig that resumes after a crash here would merge it again
			if err = f.Deliver(m.Delivery); err == nil && m.Delivery.Cause != "" {
				err = fmt.Errorf("on %s: %s", m.Delivery.Host.Name, m.Delivery.Cause)
			}
			return true, err
		}
		if last, err := dispatch(m, f); last {
			return true, err
		}
	}
}

// obituary explains a task that ended without a word.
func (j *Job) obituary(task int, q queued) error {
	cause := "its task left the queue without a result"
	if q.state != "" {
		cause = "its task ended as " + q.state
	}
	if q.node != "" {
		cause += " on " + q.node
	}
	var last tools.Complaints
	log, err := os.ReadFile(j.taskPath(task, ".log"))
	_, _ = last.Write(log)
	if last.String() != "" {
		cause += ": " + last.String()
	} else if err != nil && q.state == "FAILED" {
		cause += "; do the nodes see " + j.Dir + "?"
	}
	return errors.New(cause)
}
