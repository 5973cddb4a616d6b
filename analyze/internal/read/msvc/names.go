package msvc

import (
	"slices"
	"strings"
)

// These stand in for names that are known only further on in a symbol.
const (
	constructor = "\x00c"
	destructor  = "\x00d"
	conversion  = "\x00t"
)

// The operators with the codes 2 to 9 and A to Z, and with _0 to _6.
const (
	operators = "new delete = >> << ! == != [] conversion -> * ++ -- - + & ->* / " +
		"% < <= > >= , () ~ ^ | && || *= += -="
	assignOperators = "/= %= >>= <<= &= |= ^="
)

func operatorAt(list string, at int) string {
	symbol := strings.Fields(list)[at]
	if symbol == "new" || symbol == "delete" {
		return "operator " + symbol
	}
	return "operator" + symbol
}

// special reads the code of an operator or of a function that the compiler writes.
func (p *parser) special() string {
	for _, known := range [...][2]string{
		{"0", constructor}, {"1", destructor}, {"B", conversion}, {"_U", "operator new[]"}, {"_V", "operator delete[]"},
		{"__L", "operator co_await"}, {"__M", "operator<=>"}, {"_D", "`vbase dtor'"}, {"_E", "`vector deleting dtor'"},
		{"_F", "`default ctor closure'"}, {"_G", "`scalar deleting dtor'"}, {"_O", "`copy ctor closure'"},
	} {
		if p.take(known[0]) {
			return known[1]
		}
	}
	switch c := p.next(); {
	case c-'2' <= 7:
		return operatorAt(operators, int(c-'2'))
	case c-'A' < 26:
		return operatorAt(operators, int(c-'A')+8)
	case c == '_' && p.rest != "" && p.rest[0]-'0' <= 6:
		return operatorAt(assignOperators, int(p.next()-'0'))
	}
	return p.fail()
}

// functionName differs from typeName in that a template in first place is not
// remembered, and that the first part may be an operator.
func (p *parser) functionName() string {
	first := p.unqualified()
	scopes := p.scopes()
	if len(scopes) > 0 {
		class := scopes[0]
		if arguments := strings.IndexByte(class, '<'); arguments > 0 { // a lambda's name starts with <
			class = class[:arguments]
		}
		first = strings.NewReplacer(constructor, class, destructor, "~"+class).Replace(first)
	} else if strings.HasPrefix(first, constructor) || strings.HasPrefix(first, destructor) {
		return p.fail()
	}
	return qualified(first, scopes)
}

func (p *parser) typeName() string {
	first := p.scope()
	return qualified(first, p.scopes())
}

func qualified(first string, scopes []string) string {
	slices.Reverse(scopes)
	return strings.Join(append(scopes, first), "::")
}

func (p *parser) unqualified() string {
	switch {
	case p.atDigit():
		return p.recalled(p.names)
	case p.take("?$"):
		return p.template()
	case p.take("?"):
		return p.special()
	}
	return p.remember(p.word())
}

// scopes reads the enclosing names, innermost first.
func (p *parser) scopes() (scopes []string) {
	for p.until("@") {
		scopes = append(scopes, p.scope())
	}
	return scopes
}

func (p *parser) scope() string {
	switch {
	case p.atDigit():
		return p.recalled(p.names)
	case p.take("?$"):
		return p.remember(p.template())
	case p.take("?A0x"):
		p.word()
		return p.remember("(anonymous namespace)")
	case p.take("?"): // a numbered block of a function
		p.number()
		if !p.take("?") {
			return p.fail()
		}
		name, parameters := p.symbol()
		return name + parameters
	}
	return p.remember(p.word())
}

func (p *parser) word() string {
	word, rest, found := strings.Cut(p.rest, "@")
	if !found || word == "" {
		return p.fail()
	}
	p.rest = rest
	return word
}

func (p *parser) remember(name string) string {
	if len(p.names) < maxRecall && !slices.Contains(p.names, name) {
		p.names = append(p.names, name)
	}
	return name
}

func (p *parser) template() (name string) {
	p.enter()
	defer p.leave(&name)
	outer := p.recall
	p.recall = recall{}
	name = p.unqualified()
	var arguments []string
	for p.until("@") {
		if argument := p.argument(); argument != "" {
			arguments = append(arguments, argument)
		}
	}
	p.recall = outer
	return name + "<" + strings.Join(arguments, ", ") + ">"
}

func (p *parser) argument() string {
	if p.take("$M") { // an auto parameter: its type, then its value without the $
		p.dataType()
		p.rest = "$" + p.rest
	}
	switch {
	case p.take("$S"), p.take("$$V"), p.take("$$$V"), p.take("$$Z"): // empty packs, and the gaps between packs
		return ""
	case p.take("$0"):
		return p.number()
	case p.take("$1"):
		name, _ := p.symbol()
		return "&" + name
	case p.take("$E"):
		name, _ := p.symbol()
		return name
	case p.take("$$Y"):
		return p.typeName()
	}
	p.take("$$B")
	return p.dataType()
}
