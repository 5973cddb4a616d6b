package local

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/internal/units"
)

// Describe writes every command with its environment, and the order in which
// Run would execute them.
func (p *Plan) Describe(_ context.Context, w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s: %s, in the order of --seed %d\n",
		p.recipe.Name, units.Plural(p.Executions(), "execution"), p.options.Seed)
	if lines := p.describeHost(); len(lines) > 0 {
		fmt.Fprintf(out, "\nhost\n  %s\n", strings.Join(lines, "\n  "))
	}
	secrets := secret.Of(&p.recipe, os.Environ())
	for i := range p.recipe.Series {
		shown := p.recipe.Series[i]
		shown.Command = p.command(&p.recipe.Series[i])
		WriteSeries(out, secret.HideIn(secrets, &shown))
	}
	fmt.Fprintln(out, "\norder")
	p.describeOrder(out)
	return out.Flush()
}

// WriteSeries writes what a series runs.
func WriteSeries(out io.Writer, series *resolved.Series) {
	fmt.Fprintf(out, "\n%s\n", series.Label())
	describeSeries(series, func(name, value string) {
		if value != "" {
			fmt.Fprintf(out, "  %-8s %s\n", name, strings.ReplaceAll(value, "\n", "\n           "))
		}
	})
}

func describeSeries(s *resolved.Series, line func(name, value string)) {
	line("dir", s.Dir)
	line("revision", s.Revision)
	describeEnv(s.Env, line)
	if s.Build != nil {
		line("build", s.Build.Command.String())
	}
	line("before", s.Before.String())
	line("command", slices.Concat(s.Wrap, s.Command).String())
	for _, service := range s.AllServices() {
		if service.Measured() {
			line("service", fmt.Sprintf("%s, per %s: %s", service.Name, service.Per, service.Command))
		} else {
			line("beside", service.Command.String())
		}
	}
	if s.Copies > 0 {
		line("copies", fmt.Sprintf("%d, placement %s", s.Copies, s.Placement))
	}
	if s.Attach != nil && s.Attach.All {
		line("attach", fmt.Sprintf("the whole system for %s", s.Attach.Duration))
	} else if s.Attach != nil {
		line("attach", fmt.Sprintf("process %d for %s", s.Attach.PID, s.Attach.Duration))
	}
	line("after", s.After.String())
	line("cleanup", s.Cleanup.String())
	line("input", s.Input)
	if s.PTY {
		line("pty", "true")
	}
	if s.Timeout > 0 {
		line("timeout", s.Timeout.String())
	}
	if s.Stop != nil {
		line("stop", describeStop(s.Stop))
	}
	for _, capture := range s.Captures {
		options := []byte{}
		if len(capture.Options) > 0 {
			options, _ = json.Marshal(capture.Options)
		}
		line("capture", strings.TrimSpace(capture.Name+" "+string(options)))
	}
	for _, glob := range s.Collect {
		line("collect", string(glob))
	}
	for _, required := range s.Require {
		line("require", cmp.Or(required.Output, string(required.File)))
	}
}

func describeEnv(env resolved.Env, line func(name, value string)) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if value := env[name]; value == nil {
			line("unset", name)
		} else {
			line("env", name+"="+resolved.Command{*value}.String())
		}
	}
}

func describeStop(stop *resolved.Stop) string {
	var when []string
	if stop.Output != "" {
		when = append(when, "on output "+resolved.Quote(stop.Output))
	}
	if stop.File != "" {
		when = append(when, "on file "+string(stop.File))
	}
	if stop.Elapsed > 0 {
		when = append(when, "after "+stop.Elapsed.String())
	}
	return fmt.Sprintf("%s: SIG%s, and SIGKILL %s later", strings.Join(when, " or "), stop.Signal, stop.Grace)
}

func (p *Plan) describeOrder(out io.Writer) {
	id := 0
	var built []*resolved.Series
	var owed cleanups
	cleanUp := func(isDue func(cleanup) bool) {
		for _, due := range owed.take(isDue) {
			built = slices.DeleteFunc(built, func(s *resolved.Series) bool { return s.Revision+s.Dir == due.dir })
			fmt.Fprintf(out, "        cleanup %s\n", due.series.WorkloadID())
		}
	}
	for _, phase := range p.phases {
		for _, series := range phase.Series {
			isBuilt := slices.ContainsFunc(built, func(other *resolved.Series) bool {
				return sharesBuild(series, other)
			})
			if series.Build != nil && !isBuilt {
				built = append(built, series)
				fmt.Fprintf(out, "        build %s\n", series.Label())
			}
			owed.owe(series, series.Revision+series.Dir)
		}
		grows := false
		for step := range phase.Steps(p.options.Seed, func(rounds int) bool { grows = rounds < phase.MostRounds(); return false }) {
			fmt.Fprintf(out, "%6d  %s\n", id+1, stepLabel(step))
			id += max(1, step.Series.Copies)
		}
		if grows {
			fmt.Fprintln(out, "        more rounds as needed")
		}
		for _, series := range phase.Ordinary {
			if series.Revision == "" && series.Build != nil {
				fmt.Fprintf(out, "        build %s\n", series.Label())
			}
		}
		cleanUp(completedBy(phase))
	}
}

// describeHost shows each setup of the host once.
func (p *Plan) describeHost() (lines []string) {
	session, err := p.beginSession(true)
	if err != nil {
		return []string{err.Error()}
	}
	defer session.Close()
	var setups []string
	users := map[string][]string{}
	for i := range p.recipe.Series {
		result, _, _ := session.Enter(i) // in a dry run, only Begin can fail
		setup := strings.Join(describeKnobs(result), "\n")
		users[setup] = append(users[setup], p.recipe.Series[i].Label())
		if len(users[setup]) == 1 && setup != "" {
			setups = append(setups, setup)
		}
	}
	for _, setup := range setups {
		switch others := len(users[setup]) - 1; {
		case len(users) == 1:
		case others == 0:
			lines = append(lines, "for "+users[setup][0]+":")
		default:
			lines = append(lines, fmt.Sprintf("for %s and %s:", users[setup][0], units.Plural(others, "other")))
		}
		lines = append(lines, strings.Split(setup, "\n")...)
	}
	return lines
}

func describeKnobs(result hostsetup.Result) []string {
	var lines []string
	for _, knob := range result.Knobs {
		line := knob.Name + "=" + knob.Requested
		if knob.Effective != knob.Requested {
			line += ": " + cmp.Or(knob.Effective, "not set")
		}
		if knob.Reason != "" {
			line += " (" + knob.Reason + ")"
		}
		lines = append(lines, line)
		for _, write := range result.Writes {
			if write.Knob == knob.Name {
				lines = append(lines, fmt.Sprintf("  %s: %s -> %s", write.Path, cmp.Or(write.From, `""`), write.To))
			}
		}
	}
	return lines
}
