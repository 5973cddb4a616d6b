package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is how a shell reads the text at some point of a script.
type quoting int

const (
	nowhere quoting = iota // no value can stand here, as in a function's name
	bare
	singleQuotes
	doubleQuotes
	hereDocument
	literalHereDocument // <<'END'
	arithmetic
	comment
)

// place is where a slot stands.
type place struct {
	quoting quoting
	// indirect is set within backquotes, ${…} and here-documents. Shells differ
	// in how they read quotes there, so the value goes through a variable.
	indirect bool
	// argument is set in an ordinary argument, where a harmless value needs no quotes.
	argument  bool
	delimiter string // of a literal here-document
}

// places returns the place of each slot.
func (s *script) places() []place {
	places := make([]place, len(s.slots))
	var path []syntax.Node
	syntax.Walk(s.file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		var marked string
		switch node := node.(type) {
		case *syntax.Lit:
			marked = node.Value
		case *syntax.SglQuoted:
			marked = node.Value
		case *syntax.Comment:
			marked = node.Text
		}
		if strings.Contains(marked, markOpen) {
			here := placeOf(path)
			eachPart(marked, func(string) {}, func(slot int) { places[slot] = here })
		}
		return true
	})
	return places
}

// placeOf follows the path from the script's root down to a piece of text.
func placeOf(path []syntax.Node) place {
	p := place{quoting: bare}
	for i, node := range path {
		switch node := node.(type) {
		case *syntax.Comment:
			return place{quoting: comment}
		case *syntax.CmdSubst:
			p.quoting, p.indirect = bare, p.indirect || node.Backquotes
		case *syntax.ParamExp:
			p.indirect = true
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			p.quoting = arithmetic
		case *syntax.DblQuoted:
			if p.quoting != arithmetic {
				p.quoting = doubleQuotes
			}
		case *syntax.SglQuoted:
			if node.Dollar {
				return place{}
			}
			p.quoting = singleQuotes
		case *syntax.CallExpr:
			word, _ := path[len(path)-2].(*syntax.Word)
			p.argument = slices.Index(node.Args, word) > 0 && word.Lit() != "" &&
				!strings.ContainsAny(word.Lit(), "~[{$")
		case *syntax.Redirect:
			if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc {
				break
			}
			if path[i+1] == node.Word {
				return place{}
			}
			if delimiter, quoted := delimiterOf(node.Word); quoted {
				return place{quoting: literalHereDocument, delimiter: delimiter}
			}
			p.quoting, p.indirect = hereDocument, true
		}
	}
	return p
}

func delimiterOf(word *syntax.Word) (delimiter string, quoted bool) {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, word) // a Builder takes everything
	delimiter = strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(text.String())
	return delimiter, delimiter != text.String()
}
