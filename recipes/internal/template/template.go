// Package template finds the {{names}} in a recipe's text.
//
// Filling one in never yields a flat string but pieces that remember where they
// came from, so that a shell, a glob or a regular expression can each quote
// what was put in, and nothing is ever substituted twice.
package template

import (
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/resolved"
)

// Part is a stretch of text, or with a Name a reference as it was typed.
type Part struct {
	Text    string
	Name    string
	Escaped bool // {{!name}}, which stands for the characters {{name}}
}

// Braces around anything but a name, as in docker's {{.Id}}, are plain text.
var reference = lazyregexp.New(`\{\{(!*) *([A-Za-z_][\w.-]*) *\}\}`)

// Parse splits text at its references.
func Parse(text string) []Part {
	var parts []Part
	done := 0
	if strings.Contains(text, "{{") {
		for _, at := range reference().FindAllStringSubmatchIndex(text, -1) {
			if at[0] > done {
				parts = append(parts, Part{Text: text[done:at[0]]})
			}
			parts = append(parts, Part{Text: text[at[0]:at[1]], Name: text[at[4]:at[5]], Escaped: at[3] > at[2]})
			done = at[1]
		}
	}
	if done < len(text) {
		parts = append(parts, Part{Text: text[done:]})
	}
	return parts
}

// Unescaped is the text that an escaped reference stands for.
func (p Part) Unescaped() string { return "{{" + p.Text[len("{{!"):] }

// Escape returns the text that stands for exactly s.
func Escape(s string) string {
	return reference().ReplaceAllStringFunc(s, func(typed string) string { return "{{!" + typed[len("{{"):] })
}

// Names returns the names that text refers to.
func Names(text string) []string {
	var names []string
	for _, part := range Parse(text) {
		if part.Name != "" && !part.Escaped {
			names = append(names, part.Name)
		}
	}
	return names
}

// Piece is what the author typed, a value that was put in, or a name that only
// the runner can fill.
type Piece struct {
	Text     string
	Inserted bool
	Given    resolved.Text
}

// Word is one piece of text, such as an argument.
type Word []Piece

// Plain is the word that is exactly s.
func Plain(s string) Word { return Word{{Text: s}} }

// String is the word with given names left in their braces.
func (w Word) String() string {
	var text strings.Builder
	for _, piece := range w {
		text.WriteString(piece.Text)
		text.WriteString(string(piece.Given))
	}
	return text.String()
}

// Open reports whether the word holds a given name.
func (w Word) Open() bool {
	for _, piece := range w {
		if piece.Given != "" {
			return true
		}
	}
	return false
}

// Text is the word as the runner takes it.
func (w Word) Text() resolved.Text {
	var text, literal strings.Builder
	for _, piece := range w {
		literal.WriteString(piece.Text)
		if piece.Given != "" {
			text.WriteString(string(resolved.Literal(literal.String()) + piece.Given))
			literal.Reset()
		}
	}
	return resolved.Text(text.String()) + resolved.Literal(literal.String())
}

// Quoted returns the word with quote applied to what was put in.
func (w Word) Quoted(quote func(string) string) Word {
	quoted := make(Word, len(w))
	for i, piece := range w {
		quoted[i] = piece
		if piece.Inserted {
			quoted[i].Text = quote(piece.Text)
		}
	}
	return quoted
}

// Join makes one word of several, with spaces between them.
func Join(words []Word) Word {
	var joined Word
	for i, word := range words {
		if i > 0 {
			joined = append(joined, Piece{Text: " "})
		}
		joined = append(joined, word...)
	}
	return joined
}

// Segment is text as typed or, if Filled, the words that a reference stands for.
type Segment struct {
	Text   string
	Filled bool
	Words  []Word
}

// Filled is a text with its references looked up.
type Filled []Segment

// Sole reports whether the text is one reference and nothing else.
func (f Filled) Sole() bool { return len(f) == 1 && f[0].Filled }

// Word is the text as one word, in which a list is joined by spaces.
func (f Filled) Word() Word {
	var word Word
	for _, segment := range f {
		if !segment.Filled {
			word = append(word, Piece{Text: segment.Text})
		}
		for _, piece := range Join(segment.Words) {
			piece.Inserted = true
			word = append(word, piece)
		}
	}
	return word
}

// Words is the text as arguments: several if it is just one list.
func (f Filled) Words() []Word {
	if f.Sole() {
		return f[0].Words
	}
	return []Word{f.Word()}
}

// Source is the word as a text of its own, for a value that is a whole command.
func (w Word) Source() Filled {
	var source Filled
	for _, piece := range w {
		if piece.Inserted || piece.Given != "" {
			source = append(source, Segment{Filled: true, Words: []Word{{piece}}})
		} else {
			source = append(source, Segment{Text: piece.Text})
		}
	}
	return source
}
