// Package shell turns a command string into an argument vector.
//
// The string is parsed with a mark in the place of each value. So the author's
// text alone decides the syntax, and each value is then quoted for the place
// where it stands. A string of plain words needs no shell, whose start would
// be timed with the workload.
package shell

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// A mark is a slot's number between two noncharacters, which no text may hold.
const markOpen, markClose = "\ufdd0", "\ufdd1"

var markPattern = lazyregexp.New(markOpen + `(\d+)` + markClose)

// script is a parsed command string.
type script struct {
	text  string // with marks
	slots [][]template.Word
	file  *syntax.File
}

// Command returns the vector that runs source with args appended.
func Command(source template.Filled, args []template.Word) (resolved.Command, error) {
	s, err := parse(source)
	if err != nil {
		return nil, err
	}
	if words, ok := s.direct(); ok {
		return Vector(append(words, args...)), nil
	}
	var positional resolved.Command
	if len(args) > 0 {
		if s.takesArguments() {
			positional = append(resolved.Command{"sh"}, Vector(args)...)
		} else if err := s.appendArguments(args); err != nil {
			return nil, err
		}
	}
	text, err := s.render()
	return append(resolved.Command{"/bin/sh", "-c", resolved.Literal(text)}, positional...), err
}

// Vector is the command made of these words.
func Vector(words []template.Word) resolved.Command {
	var command resolved.Command
	for _, word := range words {
		command = append(command, word.Text())
	}
	return command
}

// Program returns the leading plain words of the first program that source starts.
func Program(source template.Filled) []template.Word {
	s, err := parse(source)
	if err != nil {
		return nil
	}
	var found []template.Word
	syntax.Walk(s.file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if isCall && found == nil {
			words, _ := s.plainWords(call.Args)
			if len(words) > 0 && words[0].String() == "exec" {
				words = words[1:]
			}
			if len(words) > 0 && !isBuiltin(words[0].String()) {
				found = words
			}
		}
		return !isCall
	})
	return found
}

func parse(source template.Filled) (*script, error) {
	s := &script{}
	var text strings.Builder
	for _, segment := range source {
		if strings.ContainsAny(segment.Text, markOpen+markClose) {
			return nil, errors.New("it holds the noncharacter U+FDD0 or U+FDD1; remove it")
		}
		if segment.Filled {
			text.WriteString(s.mark(segment.Words))
		} else {
			text.WriteString(segment.Text)
		}
	}
	return s, s.read(text.String())
}

func (s *script) mark(words []template.Word) string {
	s.slots = append(s.slots, words)
	return markOpen + strconv.Itoa(len(s.slots)-1) + markClose
}

// maxNesting bounds the parser's recursion by the brackets that could open a level.
const maxNesting = 10_000

// read also accepts bash's syntax, because on many hosts /bin/sh is bash.
func (s *script) read(text string) error {
	if strings.Count(text, "(")+strings.Count(text, "{") > maxNesting {
		return fmt.Errorf("it has more than %d brackets; move it to a script file", maxNesting)
	}
	var err error
	for _, language := range []syntax.LangVariant{syntax.LangPOSIX, syntax.LangBash} {
		s.text = text
		s.file, err = syntax.NewParser(syntax.Variant(language),
			syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
		if err == nil {
			return nil
		}
	}
	var fault syntax.ParseError
	if errors.As(err, &fault) {
		err = errors.New(markPattern().ReplaceAllString(fault.Text, "{{…}}"))
	}
	return fmt.Errorf("a shell cannot read it: %w; mend it, or write the command as a list", err)
}

// takesArguments reports whether the script places its arguments itself, with "$@".
func (s *script) takesArguments() bool {
	takes := false
	syntax.Walk(s.file, func(node syntax.Node) bool {
		if expansion, ok := node.(*syntax.ParamExp); ok && expansion.Param != nil && expansion.Param.Value == "@" {
			takes = true
		}
		_, isFunction := node.(*syntax.FuncDecl)
		return !isFunction
	})
	return takes
}

// appendArguments adds to the last command, ahead of any comment or here-document.
func (s *script) appendArguments(args []template.Word) error {
	var last syntax.Command
	if count := len(s.file.Stmts); count > 0 {
		last = s.file.Stmts[count-1].Cmd
	}
	for {
		switch command := last.(type) {
		case *syntax.BinaryCmd:
			last = command.Y.Cmd
		case *syntax.CallExpr:
			end := min(int(command.End().Offset()), len(s.text))
			return s.read(s.text[:end] + " " + s.mark(args) + s.text[end:])
		default:
			return errors.New(`it does not end in a command that args could follow; write "$@" where they belong`)
		}
	}
}

// eachPart visits the stretches of text and the slots of a marked text, in order.
func eachPart(marked string, text func(string), slot func(int)) {
	done := 0
	for _, at := range markPattern().FindAllStringSubmatchIndex(marked, -1) {
		text(marked[done:at[0]])
		number, _ := strconv.Atoi(marked[at[2]:at[3]])
		slot(number)
		done = at[1]
	}
	text(marked[done:])
}
