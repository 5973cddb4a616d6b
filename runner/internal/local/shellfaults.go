package local

import (
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/streams"
)

// shellFault is what dash and bash say of a command that could not start, or crashed.
var shellFault = sync.OnceValue(func() *regexp.Regexp {
	const crash = `(Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception)`
	return regexp.MustCompile(`(?m)^(\S*sh: .*(not found|Permission denied|No such file|` + crash + `).*|` + crash + `( \(core dumped\))?)$`)
})

// noteShellFault warns of a failure that a shell's exit status hides, as in ./app | tail.
func (e *execution) noteShellFault() {
	command := e.series.Command
	if e.record.Outcome != rundir.OK || *e.record.ExitCode != 0 || len(command) < 3 || command[1] != "-c" ||
		!slices.Contains([]string{"sh", "dash", "bash"}, filepath.Base(string(command[0]))) {
		return
	}
	if said := shellFault().FindString(streams.Tail(filepath.Join(e.folder, rundir.StderrLog))); said != "" {
		e.note(rundir.Note{
			Code: "ignored_failure", Warning: true,
			Message: "the shell ended well, but a command in it seems to have failed: " + said,
			Next:    "a shell gives only its last command's status; join commands with &&, and drop a pipe that only trims the output",
		})
	}
}
