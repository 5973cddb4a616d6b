package expand

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/internal/self"
	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/shell"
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
	if complete {
		s.waiting = append(s.waiting, command)
	}
	if !complete || s.CheckOnly || s.problems.Any() {
		return value{state: unset}
	}
	if len(command) == 0 || slices.ContainsFunc(command, usesOut) || shell.UsesPort(command) {
		s.problems.Addf(p.from.At, "param %q: from needs a command that does not use {{out}} or a port, "+
			"since it runs ahead of all executions", name)
		return value{state: unset}
	}
	early := s.before()
	dir := early.dir()
	pin := fmt.Sprintf("%s in %s: %s", name, dir, command)
	answer, pinned := s.Pins[pin]
	if !pinned {
		perfrig, _ := self.Perfrig()
		given := resolved.Given{Perfrig: perfrig}
		args, env := command.Expand(given), s.Env.environ(early.env(s.downTo(p.depth)), given)
		if len(secret.Names(strings.Join(slices.Concat(args, env), " "))) > 0 {
			s.problems.Addf(p.from.At, "param %q: its command lacks a secret", name)
			return value{state: unset}
		}
		var err error
		answer, err = ask(s.ctx, args, dir, env)
		if err != nil && !p.optional {
			what := command.String()
			if brief(what) != what { // the start of a script says less than its line does
				what = "its command"
			}
			s.problems.Addf(p.from.At, "param %q: %s: %v; mend that, or give the value with --set %s=VALUE",
				name, what, err, name)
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
	revParse := []string{"git", "rev-parse", "--verify", "--end-of-options", revision.Text + "^{commit}"}
	id, err := ask(s.ctx, revParse, dir, os.Environ())
	if err != nil {
		s.problems.Addf(revision.At, "revision %q is no commit in %s (git: %v); check the name, or fetch it",
			revision.Text, dir, err)
	}
	s.Pins[pin] = id
	return id
}

// ask returns what a command prints, without the space around it.
func ask(ctx context.Context, args []string, dir string, env []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	stdout, stderr := &bounded{overflow: cancel}, &tools.Complaints{}
	err := launch.Run(ctx, args, env, dir, stdout, stderr)
	answer := string(bytes.TrimSpace(stdout.kept))
	switch {
	case len(stdout.kept) > maxAnswer:
		return "", fmt.Errorf("it printed more than %d KiB", maxAnswer>>10)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("it did not end within %s", askTimeout)
	case err != nil:
		if said := stderr.String(); said != "" {
			return "", fmt.Errorf("%w: %s", err, said)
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

// bounded keeps what is written to it, until that is more than maxAnswer.
type bounded struct {
	kept     []byte
	overflow func()
}

func (b *bounded) Write(data []byte) (int, error) {
	if len(b.kept) <= maxAnswer {
		b.kept = append(b.kept, data...)
	}
	if len(b.kept) > maxAnswer {
		b.overflow()
	}
	return len(data), nil
}
