package secret

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// Set is the secrets of one run. A nil Set hides nothing. Once it has been made,
// any goroutine may use it.
type Set struct {
	environ map[string]string
	secrets []*secret
	byName  map[string]*secret
	byValue map[string]*secret // the first with that value
	// reserved holds the names that a stored recipe refers to, whose values may be unknown.
	reserved map[string]bool
	// indirect holds the variables that a script reads after a flag such as --token.
	indirect map[string]bool
	// written holds the words of the recipe as its author wrote it, without its secrets.
	written map[string]bool
	// labels maps the names of a stored run's series to those that are shown.
	labels map[string]string

	// inText replaces values in any text, and inSource in a recipe that will be resolved again.
	inText, inSource replacer
}

type secret struct {
	name, value string
	label       string // the variable or flag under which it was found
	// holder marks a variable that has a secret within it, such as a URL with a
	// password. The rest of it is shown, but a repeat takes all of it again.
	holder bool
	// ambient marks one that is in the environment, and that the recipe does not name.
	ambient bool
	// late marks one that showed as a secret only once params were filled in.
	late bool
}

func newSet(environ []string) *Set {
	s := &Set{
		environ: map[string]string{}, labels: map[string]string{},
		byName: map[string]*secret{}, byValue: map[string]*secret{},
		reserved: map[string]bool{}, indirect: map[string]bool{}, written: map[string]bool{},
	}
	s.setEnvironment(environ)
	return s
}

func (s *Set) setEnvironment(environ []string) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		s.environ[name] = value
	}
}

// AddEnvironment adds the secrets of another environment than the run's, which has no say in the names so far.
func (s *Set) AddEnvironment(environ []string) {
	s.setEnvironment(environ)
	s.complete()
}

// OfCommand finds the secrets in perfrig's own arguments and in the environment.
func OfCommand(args, environ []string) *Set {
	s := newSet(environ)
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--pass" || strings.HasPrefix(arg, "--pass=") { // it names a pass of the recipe
			args[i] = "-"
		}
	}
	(&pass{Set: s, learning: true}).words(args)
	s.complete()
	return s
}

// HideInCommand hides the secrets in a command line that belongs to no run.
func HideInCommand(command string) string {
	s := newSet(nil)
	(&pass{Set: s, learning: true}).text(command, false)
	s.complete()
	return s.Hide(command)
}

// Empty reports whether there is nothing to hide.
func (s *Set) Empty() bool { return s == nil || len(s.secrets) == 0 }

// Hide replaces the secrets in a message or a command.
func (s *Set) Hide(text string) string {
	if s.Empty() {
		return text
	}
	return (&pass{Set: s}).text(text, false)
}

// HideInError returns an error that is still the same to errors.Is and errors.As.
func (s *Set) HideInError(err error) error {
	if err == nil || s.Hide(err.Error()) == err.Error() {
		return err
	}
	return hiddenError{errors.New(s.Hide(err.Error())), err}
}

type hiddenError struct {
	error
	cause error
}

func (e hiddenError) Unwrap() error { return e.cause }

func (s *Set) add(found secret) *secret {
	s.secrets = append(s.secrets, &found)
	s.byName[found.name] = &found
	if s.byValue[found.value] == nil {
		s.byValue[found.value] = &found
	}
	return &found
}

var notInName = lazyregexp.New(`\W+`)

// nameFor chooses the variable from which a repeat will take a value. It is never
// one that holds something else at present.
func (s *Set) nameFor(label, value string, isVariable bool) string {
	isFree := func(name string) bool {
		held := s.environ[name]
		isTaken := s.byName[name] != nil || s.reserved[name] || held != "" && held != value
		return !isTaken && !notInName().MatchString(name)
	}
	if isVariable && isFree(label) {
		return label
	}
	for _, name := range slices.Sorted(maps.Keys(s.environ)) {
		if s.environ[name] == value && isFree(name) && (isDistinct(value) || likelihoodOf(name) > possible) {
			return name // the user's shell has put it in
		}
	}
	stem := strings.ToUpper(strings.Trim(notInName().ReplaceAllString(label, "_"), "_"))
	if !isVariable && !strings.Contains(stem, "_") {
		stem = "PERFRIG_" + stem // a plain TOKEN may later be set for something else
	}
	name := stem
	for n := 2; !isFree(name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

// complete adds the secrets of the environment, which a workload may print, and prepares to replace them all.
func (s *Set) complete() {
	ambient := &pass{Set: s, learning: true, ambient: true}
	for _, name := range slices.Sorted(maps.Keys(s.environ)) {
		ambient.named(name, s.environ[name], true)
	}
	s.inText, s.inSource = replacer{}, replacer{}
	for _, found := range s.secrets {
		if !found.holder {
			s.inText.addSecret(found)
		}
		if !found.holder || !strings.ContainsAny(found.value, " \t\n\"'") { // with those, a shell would split it
			s.inSource.addSecret(found)
		}
	}
}

// Rename also replaces a name that was made from a secret, such as that of a folder.
func (s *Set) Rename(old, name string) {
	if old != name {
		s.inText.add(needle{text: []byte(old), with: name})
	}
}
