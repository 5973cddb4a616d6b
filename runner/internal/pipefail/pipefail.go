// Package pipefail makes a shell tell of the failures that its exit status hides.
//
// The status of gzip -c typo | wc is that of wc, so a mistake would pass for a fast command. The shell's own
// pipefail is no way out: dash may lack it, and it takes the SIGPIPE of yes | head for a failure. So the script
// is rewritten. Each watched command adds a line to a file when it fails, and costs next to nothing otherwise.
// A command whose status the script tests, with if, while, ! or ||, is not watched.
package pipefail

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// variable names the file to the shell.
const variable = "PERFRIG_FAULTS"

// Watch is a command, rewritten if it is a shell with a script that could hide a failure.
type Watch struct {
	Args []string
	Env  []string // to add to the environment

	path    string
	watched []string // the text of each watched command
}

// Failure is a command that failed within a script.
type Failure struct {
	Command string
	Status  int
}

// New prepares a command to tell of failures through a file at path, which must not exist.
func New(args []string, path string) *Watch {
	w := &Watch{Args: args, path: path}
	shell := shellAt(args)
	at := shell + ScriptAt(args[shell:])
	if at < shell {
		return w
	}
	script, watched := rewrite(args[at], filepath.Base(args[shell]) == "bash")
	if len(watched) > 0 {
		w.Args = slices.Clone(args)
		w.Args[at] = script
		w.Env = []string{variable + "=" + path}
		w.watched = watched
	}
	return w
}

// Failure returns the first failure, or nil, once the command has ended. It removes the file.
func (w *Watch) Failure() *Failure {
	if len(w.watched) == 0 {
		return nil
	}
	text, err := os.ReadFile(w.path)
	if err != nil {
		return nil
	}
	_ = os.Remove(w.path)
	var index, status int
	if _, err := fmt.Sscan(string(text), &index, &status); err != nil || index < 0 || index >= len(w.watched) {
		return &Failure{Command: "a command", Status: cmp.Or(status, 1)} // the disk was too full for the line
	}
	return &Failure{Command: w.watched[index], Status: status}
}

// prefixes run the rest of their arguments on this host, as this user.
const prefixes = "env nice ionice chrt taskset numactl timeout time stdbuf setarch nohup"

// shellAt returns where a shell starts behind a prefix, as in taskset -c 0 sh -c SCRIPT, or else 0.
func shellAt(args []string) int {
	if len(args) == 0 || !slices.Contains(strings.Fields(prefixes), filepath.Base(args[0])) {
		return 0
	}
	for i, word := range args {
		isPrefix := slices.Contains(strings.Fields(prefixes), filepath.Base(word))
		if ScriptAt(args[i:]) >= 0 {
			return i
		}
		if !isPrefix && !prefixArgument().MatchString(word) {
			break // another program, such as ssh, whose shell may run elsewhere
		}
	}
	return 0
}

var prefixArgument = lazyregexp.New(`^[-\d]|=`)

// ScriptAt returns the position of the script in a command such as sh -c SCRIPT, and -1 for any other command.
func ScriptAt(args []string) int {
	if len(args) == 0 || !slices.Contains([]string{"sh", "dash", "ash", "bash"}, filepath.Base(args[0])) {
		return -1
	}
	hasScript := false
	for i := 1; i < len(args); i++ {
		word := args[i]
		switch {
		case strings.HasPrefix(word, "--"):
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+"):
			hasScript = hasScript || strings.Contains(word, "c")
			i += strings.Count(strings.ToLower(word), "o") // each takes an option's name
		case hasScript:
			return i
		default:
			return -1
		}
	}
	return -1
}
