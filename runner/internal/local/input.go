package local

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/streams"
)

// ownStreams says what of perfrig's own input and terminal an execution gets as it is.
func (p *Plan) ownStreams() (input, terminal *os.File) {
	stdin := p.options.Stdin
	if stdin == nil {
		return nil, p.options.Terminal
	}
	if term.IsTerminal(int(stdin.Fd())) {
		return nil, stdin
	}
	if len(p.recipe.Series) == 1 && p.Executions() == 1 && !p.recipe.Series[0].MayRepeat() {
		return stdin, p.options.Terminal
	}
	return nil, p.options.Terminal
}

// inputPath names the file that the execution opens anew for its input, if there is one.
func (e *execution) inputPath() string {
	if e.series.Input != "" {
		return within(e.dir, e.series.Input)
	}
	return pathTo(e.run.spareInput())
}

// spareInput is perfrig's own input, if that is no terminal and no execution gets it as it is.
// A file that is partly read does not count: it belongs to another reader, such as a shell's loop.
func (p *Plan) spareInput() *os.File {
	stdin := p.options.Stdin
	if input, terminal := p.ownStreams(); stdin == nil || input != nil || terminal == stdin {
		return nil
	}
	if at, _ := stdin.Seek(0, io.SeekCurrent); at > 0 {
		return nil
	}
	return stdin
}

// pathTo is empty unless the file can be read again from its start.
func pathTo(file *os.File) string {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() { // nil gives an error
		return ""
	}
	again, err := os.Open(fmt.Sprint("/proc/self/fd/", file.Fd()))
	if err != nil {
		return ""
	}
	defer again.Close()
	return again.Name()
}

// redirectedFile names the file that executions read as perfrig's own input, if there is one.
func (p *Plan) redirectedFile() string {
	input, _ := p.ownStreams()
	path := pathTo(cmp.Or(input, p.spareInput()))
	if path == "" || !p.recipe.WantsInput() {
		return ""
	}
	name, _ := os.Readlink(path)
	return name
}

// noteLostInput is for a repeat, which does not bring a redirection back.
func (r *run) noteLostInput() {
	if earlier := r.options.EarlierStdin; earlier != "" && r.store.Stdin == "" && r.recipe.WantsInput() {
		r.note(rundir.Note{
			Code: "input_unused", Warning: true,
			Message: "the run that is repeated read a file as its standard input, and this one was given none",
			Next:    "add < " + resolved.Quote(earlier),
		})
	}
}

// noteUnusedInput is for the end of a run, by when a writer has had time to fill the pipe.
func (r *run) noteUnusedInput() {
	stdin := r.spareInput()
	if pathTo(stdin) == "" && r.recipe.WantsInput() && streams.HasUnread(stdin) {
		r.note(rundir.Note{
			Code: "input_unused", Warning: true,
			Message: "perfrig's standard input can be read only once, so the executions all ran with an empty one",
			Next:    "save it, and give it as < FILE; if it is not meant for the workload, add < /dev/null",
		})
	}
}
