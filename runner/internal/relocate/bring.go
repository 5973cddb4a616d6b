package relocate

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

var interpreted = lazyregexp.New(`\b(?:(?:ba|da|z)?sh|python[0-9.]*|perl|ruby|node) ([^\s;|&-][^\s;|&]*)`)

// bringAll takes the words of a command. A script that is given to an interpreter is an argument, whatever its mode.
func (m *mover) bringAll(args []string) {
	isArgument := map[string]bool{}
	for _, match := range interpreted().FindAllStringSubmatch(strings.Join(args, " "), -1) {
		isArgument[match[1]] = true
	}
	measured := m.measured
	for _, word := range mention.Words(args) {
		m.measured = measured && !isArgument[word]
		if !m.building || mention.IsScript(filepath.Join(m.theirDir(), word)) {
			m.bring(word)
		}
	}
	m.measured = measured
}

// bring supplies a file that a relative path names in the checkout, and that the work tree lacks.
// It is copied and not linked, since the command may write to it.
func (m *mover) bring(word string) {
	own := filepath.Join(m.Command.Dir, word)
	inside, err := filepath.Rel(m.Tree.Dir, own)
	if err != nil || filepath.IsAbs(word) || !filepath.IsLocal(inside) || fresh.Exists(own) {
		return
	}
	theirs := filepath.Join(m.Checkout, inside)
	info, err := os.Stat(theirs)
	if err == nil && info.Mode().IsRegular() && !m.belongs(inside) && !mention.InEnvironment(theirs) {
		m.err = errors.Join(m.err, copyFile(theirs, own, info.Mode()), dateBack(own))
	}
}

// theirDir is the command's folder as the checkout has it.
func (m *mover) theirDir() string {
	inside, _ := filepath.Rel(m.Tree.Dir, m.Command.Dir) // both are absolute
	return filepath.Join(m.Checkout, inside)
}

// lend copies a script that the revision lacks, such as a new benchmark. In its own
// place it would load the code that lies beside it there.
func (m *mover) lend(from, to string, mode fs.FileMode) error {
	if err := copyFile(from, to, mode); err != nil {
		return err
	}
	return errors.Join(m.rewrite(to), dateBack(to))
}

// dateBack lets the build make a file anew, should it be a product.
func dateBack(path string) error { return os.Chtimes(path, time.Time{}, time.Unix(1, 0)) }

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
