package runner

import (
	"context"
	"errors"

	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/launch"
)

// checkHost finds the knobs that this host will refuse.
func (p *Plan) checkHost() error {
	for _, series := range p.recipe.Series {
		if len(series.Host) > 0 {
			return errors.New("this host has no knobs")
		}
	}
	return nil
}

// describeHost gives the lines with which --dry-run shows the host's setup.
func (p *Plan) describeHost() []string { return nil }

// host is this machine for the length of a run.
type host struct{ record rundir.Host }

// openHost sets the host up and takes its fingerprint, before the run directory exists.
func (p *Plan) openHost(context.Context, Watcher) (*host, error) {
	h := &host{record: rundir.Host{Name: rundir.LocalHost}}
	h.record.Fingerprint, h.record.Unreadable = capture.Fingerprint("/", p.recipe.Series[0].Dir)
	h.record.Before = capture.Conditions("/")
	return h, nil
}

// enter makes the series' knobs hold, just before one of its executions.
func (h *host) enter(*resolved.Series) error { return nil }

// confine applies the knobs that belong to the workload's process.
func (h *host) confine(*resolved.Series, *launch.Request) {}

// adopt gets the workload's process while it is held before its exec.
func (h *host) adopt(int) error { return nil }

// close reads the conditions again and puts the host back.
func (h *host) close() error {
	h.record.After = capture.Conditions("/")
	return nil
}

// HostOptions say how the host is set up.
type HostOptions struct {
	// Root holds the sys/ and proc/ to read and tune. The default is /.
	Root string
	// Guard is the arguments with which this program calls hostsetup.Guard.
	Guard []string
}
