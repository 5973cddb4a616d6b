package main

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/analyze/report"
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
		return fmt.Errorf("%s would change a node for the jobs of others; under Slurm, give a run --host KNOB=VALUE", cmd.CommandPath())
	}
	words := []string{"host", cmd.Name(), "--" + encodedFlag}
	for _, name := range []string{"root", "dry-run"} {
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
		if section.Host = cmp.Or(section.Host, answer.Host); !slurm {
			section.Host = answer.Host
		}
		section.Title = strings.Replace(section.Title, "Host", "Host "+section.Host, 1)
		r.Sections = append(r.Sections, section)
	}
	if len(r.Sections) == 0 {
		return err
	}
	return errors.Join(out.write(r), err)
}
