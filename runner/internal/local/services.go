package local

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/ready"
)

// dyingTime is how long after its client a service may be seen to die: the kernel closes its sockets first.
const dyingTime = 200 * time.Millisecond

// keeps reports whether a service that runs on is one of this execution's.
func (e *execution) keeps(s *service) bool {
	return s.starter.planned == e.planned && s.starter.record.Copy == e.record.Copy
}

// choosePorts keeps the ports of the execution that started a service which still runs.
func (e *execution) choosePorts() (err error) {
	if at := slices.IndexFunc(e.run.kept, e.keeps); at >= 0 {
		e.given.Ports = e.run.kept[at].starter.given.Ports
	} else if len(e.series.Ports) > 0 {
		e.given.Ports, err = ready.FreePorts(e.series.Ports)
	}
	return err
}

// withServices does the work with the series' services running. They start in order, and stop in reverse.
func (e *execution) withServices(ctx context.Context, work func() error) error {
	planned := e.series.AllServices()
	if len(planned) == 0 {
		return work()
	}
	var err error
	for i := 0; i < len(planned) && err == nil; i++ {
		err = e.enlist(ctx, planned[i])
	}
	if err == nil {
		err = e.watchingServices(work)
	}
	if err == nil && e.record.Outcome == rundir.Failed {
		time.Sleep(dyingTime)
	}
	var failure *refusal
	var lost error
	for _, a := range slices.Backward(e.services) {
		if how := e.dismiss(ctx, a, err == nil); how != "" {
			failure = a.failure(how) // the first to start is what the others depend on
		}
		lost = errors.Join(lost, e.copyLog(a.service))
	}
	switch {
	case lost != nil:
		return lost
	case failure == nil || e.record.Outcome == rundir.Cancelled:
	case err == nil: // a command that failed as well has most likely failed for want of the service
		e.fail(rundir.Failed, failure.cause)
		e.record.StderrTail = failure.tail
	case isRefusal(err):
		return failure
	}
	return err
}

// enlist prepares the captures of a service, and starts it unless it runs already.
func (e *execution) enlist(ctx context.Context, planned resolved.Service) error {
	a := &attendant{record: rundir.Service{Name: planned.Name}}
	at := slices.IndexFunc(e.run.kept, func(s *service) bool { return e.keeps(s) && s.Name == planned.Name })
	if at >= 0 {
		a.service = e.run.kept[at]
	} else {
		a.service = e.newService(planned)
	}
	process := a.plan(e)
	err := a.prepare(ctx, e.series, process)
	if err == nil && at < 0 {
		var took time.Duration
		took, err = a.start(ctx, process)
		if planned.Ready.Given() {
			a.record.TimeToReady = took
		}
	}
	if err != nil {
		a.close()
		return err
	}
	if at < 0 && planned.Per == resolved.PerVariant {
		e.run.kept = append(e.run.kept, a.service)
	}
	e.services = append(e.services, a)
	return nil
}

// watchingServices has the work ended when a service fails, since a client may wait for it for ever.
func (e *execution) watchingServices(work func() error) error {
	watching, done := context.WithCancel(context.Background())
	defer done()
	failed, fail := context.WithCancel(context.Background())
	defer fail()
	e.serviceFailed = failed.Done()
	for _, a := range e.services {
		go func() {
			select {
			case <-watching.Done():
			case <-a.over:
				if a.Measured() || a.endedBadly() {
					fail()
				}
			}
		}()
	}
	return work()
}

// dismiss stops a service, unless it is kept and well. It says how the service failed, if it did.
func (e *execution) dismiss(ctx context.Context, a *attendant, patient bool) (how string) {
	kept := a.Per == resolved.PerVariant
	if kept && !a.died && !a.isOver() {
		return ""
	}
	e.run.kept = slices.DeleteFunc(e.run.kept, func(s *service) bool { return s == a.service })
	how = a.stop(ctx, patient || a.died)
	if how == "" && (a.died || kept) {
		how = a.howEnded() + " before the command had ended"
	}
	return how
}

// copyLog gives an execution what a kept service has printed since the last one.
func (e *execution) copyLog(s *service) error {
	if s.Per != resolved.PerVariant {
		return nil
	}
	whole, err := os.Open(filepath.Join(e.run.store.Abs, s.hook.log))
	if err != nil {
		return err
	}
	defer whole.Close()
	info, err := whole.Stat()
	if err != nil {
		return err
	}
	part, err := os.Create(filepath.Join(e.folder, rundir.ServiceLog(s.Name)))
	if err != nil {
		return err
	}
	size, err := io.Copy(part, io.NewSectionReader(whole, s.copied, max(0, info.Size()-s.copied)))
	s.copied += size
	return errors.Join(err, part.Close())
}

// stopKept stops the services that serve a whole series, but for those of the one that is spared.
func (r *run) stopKept(ctx context.Context, spared *resolved.Series) (err error) {
	isDue := func(s *service) bool { return s.starter.planned != spared }
	for _, s := range slices.Backward(r.kept) {
		if !isDue(s) {
			continue
		}
		if how := s.stop(ctx, true); how != "" {
			message := s.starter.planned.Label() + ": after its last execution, " + s.failure(how).cause
			r.note(rundir.Note{Code: "service_failed_late", Warning: true, Message: message})
		}
		// It has had the {{out}} of the execution that started it.
		err = errors.Join(err, r.store.HideInLog(s.hook.log), r.store.HideInFolder(s.starter.record.Folder))
	}
	r.kept = slices.DeleteFunc(r.kept, isDue)
	return err
}
