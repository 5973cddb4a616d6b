// Package relocate makes a revision run its own work tree.
//
// Relative paths lead there by themselves. Absolute ones lead to the user's
// checkout, and are rewritten. Data that the revision lacks has no other way in
// and stays where it is, but the checkout's code is never used.
package relocate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/tools"
	"github.com/perfrig/perfrig/runner/internal/gitstate"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

// Tree is a work tree of a checkout.
type Tree struct {
	Checkout string // physical
	Dir      string
	RunDir   string // physical; it holds the work trees, and may lie in the checkout
}

// mover rewrites the paths of one command.
type mover struct {
	Tree
	mention.Command // with the variables as the checkout has them
	// lacking holds the checkout's code that was named, and that the work tree does not have.
	lacking []string
	// measured is set for the command that is measured, as against hooks and tools.
	measured bool
	// building is set for the build, which may be about to make any file that it names.
	building bool
	err      error
}

// pathStart matches up to the start of a path, which may follow a flag as in -I/usr/include.
var pathStart = lazyregexp.New(`(?:^|[` + mention.Separators + `])(?:-[A-Za-z]+|#!|@)?(/|~/|\$\w+/|\$\{\w+\}/)`)

// text rewrites the paths in an argument, a variable's value or a script.
func (m *mover) text(text string) string {
	var moved strings.Builder
	for {
		match := pathStart().FindStringSubmatchIndex(text)
		if match == nil {
			return moved.String() + text
		}
		moved.WriteString(text[:match[2]])
		text = text[match[2]:]
		end := m.pathLength(text)
		moved.WriteString(m.word(text[:end]))
		text = text[end:]
	}
}

// pathLength finds the end of the path with which text starts. A separator is part
// of the path if the checkout's own path has it, or if all of text names a file.
func (m *mover) pathLength(text string) int {
	if fresh.Exists(text) {
		return len(text)
	}
	start := 0
	if strings.HasPrefix(text, m.Checkout) {
		start = len(m.Checkout)
	}
	end := strings.IndexAny(text[start:], mention.Separators)
	if end < 0 {
		return len(text)
	}
	return start + end
}

func (m *mover) word(word string) string {
	path := word
	if word[0] != '/' {
		variable, rest, _ := strings.Cut(word, "/")
		folder := strings.TrimSuffix(m.Expand(variable+"/"), "/")
		if !filepath.IsAbs(folder) || strings.Trim(variable, "${}") == "PWD" {
			return word
		}
		path = folder + "/" + rest
	}
	inside, found := m.inside(path)
	if !found || strings.HasPrefix(word, "//") || !m.belongs(inside) { // two slashes start the host of a URL
		return word
	}
	if strings.HasPrefix(path+"/", m.Checkout+"/") {
		return m.Tree.Dir + strings.TrimPrefix(path, m.Checkout) // which keeps a trailing slash
	}
	return filepath.Join(m.Tree.Dir, inside)
}

// inside returns a path from the top of the checkout, if it leads there.
func (t Tree) inside(path string) (string, bool) {
	path = gitstate.Physical(path)
	if !fresh.IsWithin(t.Checkout, path) || fresh.IsWithin(t.RunDir, path) {
		return "", false
	}
	inside, err := filepath.Rel(t.Checkout, path)
	return inside, err == nil
}

// belongs reports whether a path of the checkout is to be taken from the work tree.
func (m *mover) belongs(inside string) bool {
	own, theirs := filepath.Join(m.Tree.Dir, inside), filepath.Join(m.Checkout, inside)
	info, err := os.Stat(theirs)
	switch {
	case fresh.Exists(own):
		return true
	case err != nil: // it is still to be written, or a glob
		return m.belongs(filepath.Dir(inside))
	case mention.InEnvironment(theirs):
		return false
	case info.IsDir() && !holdsCompiled(theirs):
		return false
	case info.IsDir() || mention.IsCompiled(theirs):
		m.lacking = append(m.lacking, theirs)
	case !mention.IsScript(theirs):
		return false
	case m.measured && tools.IsExecutable(theirs):
		m.lacking = append(m.lacking, theirs)
	default:
		m.err = errors.Join(m.err, m.lend(theirs, own, info.Mode()))
	}
	return true
}

func (m *mover) rewrite(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	inner := mover{Tree: m.Tree, Command: m.Command} // what a file names, it need not use
	moved := inner.text(string(text))
	if moved == string(text) {
		return nil
	}
	return errors.Join(inner.err, os.WriteFile(file, []byte(moved), 0))
}

// Files rewrites the links and the text files, given from the top of the work tree, that lead to the checkout.
func (t Tree) Files(files []string) error {
	m := &mover{Tree: t}
	for _, file := range files {
		path := filepath.Join(t.Dir, file)
		target, err := os.Readlink(path)
		if err != nil {
			m.err = errors.Join(m.err, m.rewrite(path))
			continue
		}
		moved := m.text(target)
		if moved != target {
			m.err = errors.Join(m.err, os.Remove(path), os.Symlink(moved, path))
		}
	}
	return m.err
}

// args rewrites a command, and its program if a link on PATH leads to the checkout.
func (m *mover) args(args, movedEnv []string) []string {
	moved := make([]string, len(args))
	for i, arg := range args {
		moved[i] = m.text(arg)
	}
	there := mention.Command{Args: moved, Env: movedEnv, Dir: m.Command.Dir}
	for _, word := range mention.Words(args) {
		program := there.Program(word)
		own := program
		if program != "" {
			own = m.word(program)
		}
		switch {
		case own == program && program == "" && m.Program(word) != "":
			m.lacking = append(m.lacking, m.Program(word))
		case own == program:
		case word == args[0]:
			moved[0] = own
		default:
			m.err = errors.Join(m.err, fmt.Errorf("%s is your checkout's %s; name it by its path", word, program))
		}
	}
	for _, script := range there.Scripts() {
		inner := mover{Tree: m.Tree, Command: m.Command}
		switch path := gitstate.Physical(script.Path); {
		case fresh.IsWithin(gitstate.Physical(m.Tree.Dir), path):
			m.err = errors.Join(m.err, m.rewrite(path))
		case inner.text(script.Text) != script.Text:
			m.err = errors.Join(m.err, fmt.Errorf(
				"the script %s leads to your checkout; give it that path as an argument, or use a relative one",
				script.Path))
		}
	}
	return moved
}

// env rewrites the variables, but for those that only say where the user is.
func (m *mover) env() []string {
	moved := slices.Clone(m.Env)
	for i, entry := range moved {
		name, value, _ := strings.Cut(entry, "=")
		lacking := m.lacking
		switch {
		case slices.Contains([]string{"HOME", "PWD", "OLDPWD", "_", "PERFRIG", "TMPDIR"}, name):
		case strings.HasPrefix(name, "GIT_"):
		case strings.HasSuffix(name, "PATH") && name != "PATH" || name == "LD_PRELOAD":
			moved[i] = name + "=" + m.text(value)
		default:
			moved[i] = name + "=" + m.text(value)
			m.lacking = lacking // most variables are not for this command
		}
	}
	return moved
}

// holdsCompiled tells a build tree from a folder of data, by its first thousands of files.
func holdsCompiled(dir string) bool {
	found, budget := false, 5000
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && mention.IsEnvironment(path) {
			return fs.SkipDir
		}
		budget--
		found = !entry.IsDir() && mention.IsCompiled(path)
		if found || budget == 0 {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
