package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// builtins are those of POSIX, dash and bash that have no program, or whose
// program behaves otherwise. So true and false are not among them.
const builtins = ". : [ [[ alias bg break builtin cd chdir command continue declare echo eval exec exit export fc fg " +
	"getopts hash jobs kill let local printf pwd read readonly return set shift shopt source test time times trap " +
	"type typeset ulimit umask unalias unset wait"

func isBuiltin(name string) bool { return slices.Contains(strings.Fields(builtins), name) }

// Words returns source as a vector, and refuses it if only a shell could run it.
func Words(source template.Filled) (resolved.Command, error) {
	s, err := parse(source)
	if err != nil {
		return nil, err
	}
	words, plain := s.words()
	if !plain {
		return nil, errors.New("it takes plain words, with no pipe, redirection, assignment, glob or $; " +
			"write it as a list, and variables under env")
	}
	return Vector(words), nil
}

// direct returns the script's words if a shell would do nothing but execute them.
func (s *script) direct() ([]template.Word, bool) {
	words, plain := s.words()
	return words, plain && (len(words) == 0 || !isBuiltin(words[0].String()))
}

func (s *script) words() (words []template.Word, plain bool) {
	if len(s.file.Stmts) != 1 {
		return nil, len(s.file.Stmts) == 0
	}
	statement := s.file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || statement.Negated || statement.Background || len(statement.Redirs) > 0 || len(call.Assigns) > 0 {
		return nil, false
	}
	return s.plainWords(call.Args)
}

// plainWords returns the words up to the first that a shell would expand.
func (s *script) plainWords(args []*syntax.Word) (words []template.Word, all bool) {
	for _, arg := range args {
		split := splitter{slots: s.slots}
		for _, part := range arg.Parts {
			if !split.add(part) {
				return words, false
			}
		}
		split.endWord()
		words = append(words, split.words...)
	}
	return words, true
}

// splitter removes the quotes of one shell word, which a list may split in several.
type splitter struct {
	slots   [][]template.Word
	words   []template.Word
	current template.Word // nil until something, if only "", starts a word
}

func (w *splitter) add(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		if strings.ContainsAny(part.Value, "*?[{~$") {
			return false
		}
		w.bare(unescape(part.Value, ""))
		return true
	case *syntax.SglQuoted:
		w.quoted(part.Value)
		return !part.Dollar
	case *syntax.DblQuoted:
		w.quoted("")
		for _, inner := range part.Parts {
			literal, ok := inner.(*syntax.Lit)
			if !ok {
				return false
			}
			w.quoted(unescape(literal.Value, "$`\"\\"))
		}
		return !part.Dollar
	}
	return false
}

func (w *splitter) bare(marked string) {
	eachPart(marked, func(text string) {
		if text != "" {
			w.push(template.Plain(text))
		}
	}, func(slot int) {
		for i, word := range w.slots[slot] {
			if i > 0 {
				w.endWord()
			}
			w.push(word)
		}
	})
}

func (w *splitter) quoted(marked string) {
	eachPart(marked,
		func(text string) { w.push(template.Plain(text)) },
		func(slot int) { w.push(template.Join(w.slots[slot])) })
}

func (w *splitter) push(word template.Word) {
	if w.current == nil {
		w.current = template.Word{}
	}
	w.current = append(w.current, word...)
}

func (w *splitter) endWord() {
	if w.current != nil {
		w.words = append(w.words, w.current)
	}
	w.current = nil
}

// unescape drops the backslash before one of special, or with none given before
// any character. Before a value it stays, since it has nothing to escape there.
func unescape(text, special string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		rest := text[i+1:]
		if text[i] == '\\' && rest != "" && !strings.HasPrefix(rest, markOpen) &&
			(special == "" || strings.IndexByte(special, rest[0]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}
