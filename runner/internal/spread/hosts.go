package spread

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/runner/internal/local"
	"github.com/perfrig/perfrig/runner/internal/remote"
)

// Hosts is runner.Hosts.
type Hosts struct {
	On       []string
	Share    bool
	Sbatch   []string
	Binaries []string
}

// reach is Hosts, checked.
type reach struct {
	targets  []remote.Target
	binaries remote.Binaries
}

func (h Hosts) check() (r reach, err error) {
	if err := launch.Supported(); err != nil {
		return r, err
	}
	if r.targets, err = remote.ParseTargets(h.On); err != nil {
		return r, err
	}
	if len(r.targets) == 0 {
		return r, errors.New("name a host with --on ssh:HOST or --on slurm:PARTITION")
	}
	if len(h.Sbatch) > 0 && !r.targets[0].Slurm {
		return r, errors.New("--sbatch needs --on slurm:PARTITION")
	}
	r.binaries, err = remote.FindBinaries(h.Binaries)
	return r, errors.Join(err, remote.CheckOptions(h.Sbatch))
}

// Ask runs another command of perfrig on each host, and gives take the host's
// name and the output. A host that fails does not stop the others.
func (h Hosts) Ask(ctx context.Context, args []string, watcher local.Watcher, take func(host string, output []byte)) error {
	r, err := h.check()
	if err != nil {
		return err
	}
	var faults []error
	for _, target := range r.targets {
		output := new(bytes.Buffer)
		if target.Slurm {
			err = remote.OnNode(ctx, target, h.Sbatch, args, output)
		} else {
			printer := remote.Printer{
				To: output, Message: func(text string) { watcher.Say(target.Host() + ": " + text) },
			}
			err = remote.SSH{Binaries: r.binaries}.Ask(ctx, target, remote.Request{Args: args}, printer)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", target, err))
			continue
		}
		take(target.Host(), output.Bytes())
	}
	return errors.Join(faults...)
}
