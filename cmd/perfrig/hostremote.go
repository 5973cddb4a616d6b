package main

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/runner"
)

// encodedFlag makes a host command print its section for another perfrig. JSON
// would lose the titles and the marks of detail.
const encodedFlag = "encoded"

func writeEncoded(section report.Section) error {
	section.Host = os.Getenv("SLURMD_NODENAME")
	return gob.NewEncoder(os.Stdout).Encode(section)
}

// onHosts runs a host command on each of the hosts, and prints one report.
func onHosts(cmd *cobra.Command, hosts *runner.Hosts, out *output, args []string) error {
	slurm := len(hosts.On) > 0 && strings.HasPrefix(hosts.On[0], "slurm:")
	if slurm && cmd.Flags().Lookup("dry-run") != nil {
		return fmt.Errorf("%s would change a node for the jobs of others; under Slurm, give a run --host KNOB=VALUE",
			cmd.CommandPath())
	}
	words := []string{"host", cmd.Name(), "--" + encodedFlag}
	for _, name := range []string{"root", "dry-run", "format"} {
		if cmd.Flags().Changed(name) {
			words = append(words, "--"+name+"="+flagText(cmd, name, ""))
		}
	}
	r := &report.Report{Schema: report.Schema}
	answers, err := hosts.Ask(cmd.Context(), append(append(words, "--"), args...), runner.Watcher{Message: sayText})
	for _, answer := range answers {
		var section report.Section
		if damaged := gob.NewDecoder(bytes.NewReader(answer.Output)).Decode(&section); damaged != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", answer.Host, damaged))
			continue
		}
		section.Host = cmp.Or(section.Host, answer.Host)
		if !slurm {
			section.Host = answer.Host
		}
		section.Kind = section.Host
		section.Title += " " + section.Host
		if !slurm {
			aimed := restoreCommand + " " + onFlags(hosts, answer.Host)
			section.Summary = strings.Replace(section.Summary, restoreCommand, aimed, 1)
		}
		r.Sections = append(r.Sections, section)
	}
	if len(r.Sections) == 0 {
		return err
	}
	aimCures(r.Sections, hosts, slurm)
	return errors.Join(out.write(r), err)
}

const restoreCommand = "perfrig host restore"

// aimCures keeps a command that cures another host from being run on this one. A
// report gives one cure for all hosts with a finding, so each names them all.
func aimCures(sections []report.Section, hosts *runner.Hosts, slurm bool) {
	needing := map[string][]string{}
	for _, section := range sections {
		for _, finding := range section.Findings {
			needing[finding.Next] = append(needing[finding.Next], section.Host)
		}
	}
	for _, section := range sections {
		for i := range section.Findings {
			next := &section.Findings[i].Next
			names := needing[*next]
			switch command, needsRoot := strings.CutPrefix(*next, "sudo "); {
			case strings.HasPrefix(command, "perfrig ") && !slurm:
				*next = command + " " + onFlags(hosts, names...)
				if needsRoot {
					*next = "with a login as root: " + *next
				}
			case needsRoot || strings.HasPrefix(command, "perfrig ") || strings.HasPrefix(command, "ps "):
				*next = "on " + strings.Join(names, ", ") + ": " + *next
			}
		}
	}
}

// onFlags are those of the user's that lead to the named hosts over SSH.
func onFlags(hosts *runner.Hosts, names ...string) string {
	var words []string
	for _, on := range hosts.On {
		if slices.ContainsFunc(names, func(name string) bool { return on == name || on == "ssh:"+name || on == "ssh://"+name }) {
			words = append(words, "--on", on)
		}
	}
	for _, binary := range hosts.Binaries {
		words = append(words, "--remote-binary", binary)
	}
	return resolved.Quote(words...)
}
