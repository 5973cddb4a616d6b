package expand

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// Limits of a command that prints a value.
const (
	askTimeout = time.Minute
	maxAnswer  = 64 << 10
)

// before returns the same series as it is before any outside command has run.
func (s *scope) before() *scope {
	early := *s
	early.values, early.early = map[string]value{}, true
	for name, v := range s.values {
		if v.state == pending && strings.HasPrefix(name, "command") {
			early.values[name] = v
		}
	}
	return &early
}

// fromCommand runs a param's command, once for each wording and folder.
func (s *scope) fromCommand(name string, p *param) value {
	if s.early {
		return value{state: unset}
	}
	command, complete := s.hookCommand("from", p.from)
	if !complete || s.CheckOnly || s.problems.Any() {
		return value{state: unset}
	}
	if len(command) == 0 || slices.ContainsFunc(command, usesOut) {
		s.problems.Addf(p.from.At, "param %q: from needs a command that does not use {{out}}, since it runs ahead of all executions", name)
		return value{state: unset}
	}
	early := s.before()
	dir := early.dir()
	pin := fmt.Sprintf("%s in %s: %s", name, dir, command)
	answer, pinned := s.Pins[pin]
	if !pinned {
		self, _ := os.Executable()
		given := resolved.Given{Perfrig: self}
		var err error
		answer, err = ask(s.ctx, command.Expand(given), dir, s.Env.environ(early.env(s.downTo(p.depth)), given))
		if err != nil && !p.optional {
			s.problems.Addf(p.from.At, "param %q: %s: %v; mend that, or give the value with --set %s=VALUE", name, brief(command.String()), err, name)
		}
		s.Pins[pin] = answer
	}
	if answer == "" {
		return value{state: unset}
	}
	return value{words: []template.Word{template.Plain(answer)}}
}

func usesOut(text resolved.Text) bool { return strings.Contains(string(text), string(resolved.Out)) }

// commit pins a revision, so that a branch that moves does not change the run.
func (s *scope) commit(revision *document.Node, dir string) string {
	pin := fmt.Sprintf("revision in %s: %s", dir, revision.Text)
	if id, pinned := s.Pins[pin]; pinned || s.CheckOnly {
		return id
	}
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir) // the folder may exist in that commit only
	}
	id, err := ask(s.ctx, []string{"git", "rev-parse", "--verify", "--end-of-options", revision.Text + "^{commit}"}, dir, nil)
	if err != nil {
		s.problems.Addf(revision.At, "revision %q is no commit in %s (git: %v); check the name, or fetch it", revision.Text, dir, err)
	}
	s.Pins[pin] = id
	return id
}

// ask returns what a command prints, without the space around it.
func ask(ctx context.Context, args []string, dir string, env []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	// The shell searches the PATH of env, where os/exec would search perfrig's.
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `exec "$@"`, "sh"}, args...)...)
	stdout, stderr := &tail{}, &tail{}
	stdout.overflow = cancel
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, stdout, stderr, time.Second
	cancelWithChildren(cmd)
	err := cmd.Run()
	answer := string(bytes.TrimSpace(stdout.kept))
	switch {
	case stdout.cut:
		return "", fmt.Errorf("it printed more than %d KiB", maxAnswer>>10)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("it did not end within %s", askTimeout)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		if said := bytes.TrimSpace(stderr.kept); len(said) > 0 {
			return "", fmt.Errorf("%w: %s", err, brief(string(said[bytes.LastIndexByte(said, '\n')+1:])))
		}
		return "", err
	case answer == "":
		return "", errors.New("it printed nothing")
	case !utf8.ValidString(answer) || strings.ContainsRune(answer, 0):
		return "", errors.New("it printed something other than UTF-8 text")
	}
	return answer, nil
}

// brief fits text into one line of a message.
func brief(text string) string {
	const most = 120
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}

// tail keeps the end of what is written to it.
type tail struct {
	kept     []byte
	cut      bool
	overflow func()
}

func (t *tail) Write(data []byte) (int, error) {
	if t.kept = append(t.kept, data...); len(t.kept) > maxAnswer {
		t.kept, t.cut = t.kept[len(t.kept)-maxAnswer:], true
		if t.overflow != nil {
			t.overflow()
		}
	}
	return len(data), nil
}
