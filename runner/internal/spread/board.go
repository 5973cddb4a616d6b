package spread

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/runner/internal/local"
	"github.com/perfrig/perfrig/runner/internal/remote"
)

// board shows what several hosts do as the progress of one run.
type board struct {
	ctx     context.Context
	watcher local.Watcher

	lock   sync.Mutex
	total  local.Progress
	queue  string
	began  bool    // some host has got as far as a build or an execution
	faults []error // of those that were lost
}

// follower takes what one far side tells.
type follower struct {
	*remote.Shard
	board    *board
	name     string
	progress remote.Progress
}

func (b *board) follow(shard *remote.Shard, name string, executions int) *follower {
	b.total.Planned += executions
	return &follower{Shard: shard, board: b, name: name, progress: remote.Progress{Planned: executions}}
}

func (b *board) say(message string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.watcher.Say(message)
}

func (b *board) showQueue(state string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.queue = state
	b.show()
}

// show gives a queue's state in place of any one task's, and no estimate beside it.
func (b *board) show() {
	shown := b.total
	if b.queue != "" {
		shown.Doing, shown.Left = b.queue, 0
	}
	if b.watcher.Progress != nil {
		b.watcher.Progress(shown)
	}
}

func (f *follower) Progress(now remote.Progress) {
	b := f.board
	b.lock.Lock()
	defer b.lock.Unlock()
	b.began = true
	b.total.Done, b.total.Planned = b.total.Done+now.Done-f.progress.Done, b.total.Planned+now.Planned-f.progress.Planned
	b.total.Doing, b.total.Left, f.progress = f.name+": "+now.Doing, now.Left, now
	if b.queue == "" {
		b.show()
	}
}

func (f *follower) Say(message string) { f.board.say(f.name + ": " + message) }

func (f *follower) Output(data []byte) {
	f.board.lock.Lock()
	defer f.board.lock.Unlock()
	if live := f.board.watcher.Live; live != nil {
		_, _ = live.Write(data)
	}
}

func (f *follower) Deliver(delivery *remote.Delivery) error {
	f.board.lock.Lock()
	f.board.began = true
	f.board.lock.Unlock()
	return f.Shard.Deliver(delivery)
}

// Ended names what is missing. While no host has begun, the run may yet end with the same words as its error.
func (f *follower) Ended(err error) {
	b := f.board
	cause := err
	if b.ctx.Err() != nil || err == nil {
		cause = errors.New("it was interrupted")
	}
	missing := f.End(cause.Error())
	b.lock.Lock()
	defer b.lock.Unlock()
	b.total.Done += f.progress.Planned - f.progress.Done
	if fault := fmt.Errorf("%s: %w", f.name, cause); len(missing) > 0 && b.ctx.Err() == nil {
		if !slices.ContainsFunc(b.faults, func(other error) bool { return other.Error() == fault.Error() }) {
			b.faults = append(b.faults, fault)
		}
		what := units.Plural(len(missing), "workload")
		if len(missing) == 1 {
			what = missing[0]
		}
		if b.began {
			b.watcher.Say(fmt.Sprintf("%s is missing from %s", what, strings.TrimSpace(fault.Error())))
		}
	} else if len(missing) == 0 && err != nil && b.ctx.Err() == nil {
		b.watcher.Say(f.name + ": " + err.Error())
	}
}
