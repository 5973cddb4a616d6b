package spread

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/runner/internal/streams"
)

// noteWhatStayed warns of what the workload would have had here, and lacked there.
// An unsent file matters only where the host's home folder stood in, or something
// failed: a dir on the host, or a build, supplies its own on purpose.
func (r *spreadRun) noteWhatStayed() {
	if r.manifest.Recipe.WantsInput() && streams.HasUnread(r.stdin) {
		r.merger.Note(rundir.Note{
			Code: "input_unused", Warning: true,
			Message: "Standard input does not travel to other hosts, so the executions all ran with an empty one.",
			Next:    "send it as a file, and name it under input: or with bench's --input; if it is not meant for the workload, add < /dev/null",
		})
	}
	if len(r.unsent) == 0 || !r.merger.Failed() && !r.merger.AtHome() {
		return
	}
	r.merger.Note(rundir.Note{
		Code: "file_not_sent", Warning: true,
		Message: fmt.Sprintf("The command names what was not sent: %s. The host used its own copy, or had none.", units.List(r.unsent, 3)),
		Next:    "to measure with what is here, add " + sendFlags(r.unsent),
	})
}

// withUnsent adds the cure to a refusal that names a file which was not sent.
func (s *Spread) withUnsent(refusal error) error {
	if refusal == nil || !slices.ContainsFunc(s.unsent, func(name string) bool { return strings.Contains(refusal.Error(), filepath.Base(name)) }) {
		return refusal
	}
	return fmt.Errorf("%w\nto copy what is here to the host, add %s", refusal, sendFlags(s.unsent))
}

func sendFlags(names []string) string {
	var words []string
	for _, name := range names {
		words = append(words, "--send", name)
	}
	return resolved.Quote(words...)
}

// listUnsent finds the files of the recipe's folder that a command or an input
// names by a relative path, and that the hosts do not get.
func (s *Spread) listUnsent() (names []string) {
	if s.targets[0].Slurm && len(s.files.Names) == 0 {
		return nil // the tasks run in that folder
	}
	seen := map[string]bool{}
	for i := range s.manifest.Recipe.Series {
		series := &s.manifest.Recipe.Series[i]
		for _, word := range pathsIn(series) {
			name, err := filepath.Rel(s.files.Base, filepath.Join(series.Dir, word))
			if err != nil || filepath.IsAbs(word) || !filepath.IsLocal(name) || seen[name] {
				continue
			}
			seen[name] = true
			_, sent := slices.BinarySearch(s.files.Names, name)
			if info, err := os.Stat(filepath.Join(s.files.Base, name)); err == nil && info.Mode().IsRegular() && !sent {
				names = append(names, name)
			}
		}
	}
	return names
}

// pathsIn gives whatever could be a path: the input, the arguments, and the words of a script or an option.
func pathsIn(series *resolved.Series) []string {
	words := []string{series.Input}
	for _, argument := range series.Command {
		words = append(words, string(argument))
		words = append(words, strings.FieldsFunc(string(argument), func(r rune) bool { return strings.ContainsRune(" \t\n<>|&;()='\"", r) })...)
	}
	return words
}
