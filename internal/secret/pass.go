package secret

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// pass goes over a recipe or a record. A first pass learns the secrets and their
// names, and a second replaces them, also where they stood before their site.
type pass struct {
	*Set
	learning bool
	ambient  bool // it reads the environment
	source   bool // the text will be resolved again, or names a series
	// within is what the text belongs to, and begins the names of its secrets.
	within string
	filled bool // the text has its params filled in
}

var word = lazyregexp.New(`[\pL\pN_]+(?:[.-][\pL\pN_]+)*`)

// text hides the secrets in a text. An argument is one word of a command.
func (p *pass) text(text string, argument bool) string {
	if found := p.byValue[text]; found != nil && found.late && (p.source || p.filled) {
		return Reference(found.name)
	}
	if p.source && !p.learning {
		text = p.inSource.replaceHolders(text)
	}
	var hidden strings.Builder
	done := 0
	for _, s := range sitesIn(text, argument) {
		if s.variable != "" {
			if p.learning {
				p.indirect[s.variable] = true
			}
			continue
		}
		isVariable := s.label == strings.ToUpper(s.label) && !strings.HasPrefix(s.label, "-")
		if found := p.find(s.label, s.value, isVariable); found != nil {
			hidden.WriteString(p.between(text[done:s.start]) + Reference(found.name))
			done = s.end
		}
	}
	return hidden.String() + p.between(text[done:])
}

// between hides known values in the text around the sites.
func (p *pass) between(text string) string {
	switch {
	case p.learning && p.source:
		for _, each := range word().FindAllString(text, -1) {
			p.written[each] = true
		}
		return text
	case p.learning:
		return text
	case p.source:
		return p.inSource.replace(text)
	case p.filled:
		text = p.hideShortValues(text)
	}
	return p.inText.replace(text)
}

// hideShortValues takes a word for a secret that was filled in, unless the recipe has that word of its own.
func (p *pass) hideShortValues(text string) string {
	var short replacer
	for _, found := range p.secrets {
		if !isDistinct(found.value) && !p.written[found.value] {
			short.add(needle{text: []byte(found.value), with: Reference(found.name), whole: true})
		}
	}
	return short.replace(text)
}

// find returns the secret with this value, and learns it if the pass does that.
func (p *pass) find(label, value string, isVariable bool) *secret {
	found := p.byValue[value]
	if found != nil && isVariable && !p.filled && !p.ambient {
		// Two variables that are equal today need not be in a repeat.
		found = p.foundUnder(label, value)
		if found == nil && !p.learning {
			found = p.byValue[value]
		}
	}
	if found != nil || !p.learning || p.ambient && !isDistinct(value) && !isDistinctAsAWord(value) {
		return found
	}
	name := p.nameFor(p.within+" "+label, value, false)
	if isVariable {
		name = p.nameFor(label, value, true)
	}
	return p.add(secret{name: name, value: value, label: label, ambient: p.ambient, late: p.filled})
}

func (s *Set) foundUnder(label, value string) *secret {
	for _, found := range s.secrets {
		if found.label == label && found.value == value {
			return found
		}
	}
	return nil
}

// named hides the value of a variable or a param.
func (p *pass) named(name, value string, isVariable bool) string {
	sure := likelihoodOf(name)
	if p.indirect[name] {
		sure = certain
	}
	const shortestKey = 12
	if p.ambient && sure < certain && len(value) < shortestKey {
		sure = never // as with MODEL_KEY=resnet50, which the recipe does not even name
	}
	public := scheme().FindString(value)
	if sure.isSecret(value[len(public):]) {
		if p.learning {
			p.parts(name, value, public)
		}
		if found := p.find(name, value, isVariable); found != nil {
			return Reference(found.name)
		}
	}
	inner := *p
	if isVariable {
		inner.within = name
	}
	hidden := inner.text(value, false)
	if !isVariable || p.filled || anyReference().MatchString(value) || !p.holdsKnown(value) {
		return hidden
	}
	whole := p.foundUnder(name, value)
	if whole == nil && p.learning && p.byValue[value] == nil {
		whole = p.add(secret{
			name: p.nameFor(name, value, true), value: value, label: name, holder: true, ambient: p.ambient,
		})
	}
	if whole != nil && p.source {
		return Reference(whole.name)
	}
	return hidden
}

// parts learns what a workload may print of a value that is secret as a whole.
func (p *pass) parts(name, value, scheme string) {
	if scheme != "" {
		p.find(name, value[len(scheme):], false)
	}
	inner := *p
	inner.within = name
	inner.text(value, false)
}

func (p *pass) holdsKnown(text string) bool {
	for _, s := range sitesIn(text, false) {
		if p.byValue[s.value] != nil {
			return true
		}
	}
	return false
}

// assignment hides the value in NAME=VALUE.
func (p *pass) assignment(typed string, isVariable bool) string {
	name, value, found := strings.Cut(typed, "=")
	if !found {
		return p.text(typed, true)
	}
	return name + "=" + p.named(name, value, isVariable)
}

// words hides the secrets in the arguments of a command, in place.
func (p *pass) words(words []string) {
	typed := slices.Clone(words)
	for i, each := range typed {
		words[i] = p.argument(typed[:i], each)
	}
}

var flag = lazyregexp.New(`^--?[A-Za-z][\w.-]*$`)

// argument hides a word of a command, given those before it.
func (p *pass) argument(earlier []string, text string) string {
	before := ""
	if len(earlier) > 0 {
		before = earlier[len(earlier)-1]
	}
	if start, ok := clientsPassword(earlier, before, text); ok {
		if found := p.find("password", text[start:], false); found != nil {
			return text[:start] + Reference(found.name)
		}
	}
	isFlag := strings.HasPrefix(text, "--") || flag().MatchString(text) && !isDashedValue(text)
	if flag().MatchString(before) && !isFlag {
		s := site{end: len(text), label: before, value: text}
		s, ok := s.judged(text, likelihoodOf(before), !shellVariable().MatchString(text))
		if ok && s.variable == "" {
			if found := p.find(s.label, s.value, false); found != nil {
				return text[:s.start] + Reference(found.name)
			}
		}
	}
	return p.text(text, true)
}

// clientsPassword finds where it starts in a word, as in mysql's -pVALUE.
func clientsPassword(earlier []string, before, text string) (start int, ok bool) {
	if before != "-a" && before != "-p" {
		if !strings.HasPrefix(text, "-p") {
			return 0, false
		}
		start = len("-p")
	}
	line := strings.Join(earlier, " ") + " " + text[:start]
	endsLine := func(at []int) bool { return at[1] == len(line) }
	isClients := slices.ContainsFunc(clientFlag().FindAllStringIndex(line, -1), endsLine)
	return start, isClients && certain.isSecret(text[start:]) && !shellVariable().MatchString(text[start:])
}
