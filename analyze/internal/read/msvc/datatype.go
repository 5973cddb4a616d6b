package msvc

import (
	"strconv"
	"strings"
)

// basicTypes has the types with the codes C to O, and wideTypes those with _J to _W.
const (
	basicTypes = "signed char|char|unsigned char|short|unsigned short|int|unsigned int|long|unsigned long||" +
		"float|double|long double"
	wideTypes = "long long|unsigned long long|__int128|unsigned __int128|bool||" +
		"auto|char8_t||char16_t|decltype(auto)|char32_t||wchar_t"
)

func (p *parser) listed(list string, at byte) string {
	if names := strings.Split(list, "|"); int(at) < len(names) && names[at] != "" {
		return names[at]
	}
	return p.fail()
}

// dataType writes every qualifier after what it qualifies, and the parts of
// function and array types from left to right, as in "void (int) *".
func (p *parser) dataType() (text string) {
	p.enter()
	defer p.leave(&text)
	switch {
	case p.take("$$C"):
		qualifiers := p.qualifiers()
		return p.dataType() + qualifiers
	case p.take("$$Q"):
		return p.pointee() + " &&"
	case p.take("$$T"):
		return "std::nullptr_t"
	case p.take("$$A6"):
		return p.functionType(false)
	case p.take("$$A8@@"):
		return p.functionType(true)
	case p.take("W4"):
		return p.typeName()
	}
	switch code := p.next(); code {
	case 'T', 'U', 'V', '?': // a union, a struct, a class, or a placeholder such as <auto>
		return p.typeName()
	case 'A':
		return p.pointee() + " &"
	case 'P', 'Q', 'R', 'S':
		return p.pointee() + " *" + strings.TrimSpace(constness(code-'P'))
	case 'X':
		return "void"
	case 'Y':
		return p.array()
	case '_':
		return p.listed(wideTypes, p.next()-'J')
	default:
		return p.listed(basicTypes, code-'C')
	}
}

func constness(code byte) string {
	return [...]string{"", " const", " volatile", " const volatile"}[code%4]
}

// skipPointerKinds passes the marks for 64 bits, restrict and unaligned.
func (p *parser) skipPointerKinds() { p.rest = strings.TrimLeft(p.rest, "EIF") }

func (p *parser) qualifiers() string {
	p.skipPointerKinds()
	code := p.next() - 'A'
	if code > 3 {
		return p.fail()
	}
	return constness(code)
}

func (p *parser) pointee() string {
	p.skipPointerKinds()
	switch {
	case p.take("6"):
		return p.functionType(false)
	case p.take("8"):
		class := p.typeName()
		return p.functionType(true) + " " + class + "::"
	case p.rest != "" && p.rest[0]-'Q' <= 3:
		qualifiers, class := constness(p.next()-'Q'), p.typeName()
		return p.dataType() + qualifiers + " " + class + "::"
	}
	qualifiers := p.qualifiers()
	text := p.dataType()
	if strings.HasSuffix(text, "*"+strings.TrimSpace(qualifiers)) {
		return text // a pointer's code has said so already
	}
	return text + qualifiers
}

func (p *parser) array() string {
	dimensions, _ := strconv.Atoi(p.number())
	var bounds strings.Builder
	for i := 0; i < dimensions && !p.failed; i++ {
		bounds.WriteString("[" + strings.TrimPrefix(p.number(), "0") + "]")
	}
	return p.dataType() + bounds.String()
}

func (p *parser) functionType(hasThis bool) string {
	result, parameters := p.function(hasThis)
	return result + " " + parameters
}

func (p *parser) function(hasThis bool) (result, parameters string) {
	suffix := ""
	if hasThis {
		p.skipPointerKinds()
		if p.take("G") {
			suffix = " &"
		} else if p.take("H") {
			suffix = " &&"
		}
		suffix = p.qualifiers() + suffix
	}
	p.next() // the calling convention
	if p.take("?") {
		qualifiers := p.qualifiers()
		result = p.dataType() + qualifiers
	} else if !p.take("@") {
		result = p.dataType()
	}
	parameters = "(" + strings.Join(p.parameters(), ", ") + ")" + suffix
	if !p.take("Z") && !p.take("_E") { // whether it may throw
		p.fail()
	}
	return result, parameters
}

func (p *parser) parameters() (list []string) {
	if p.take("X") {
		return nil
	}
	for p.until("@") {
		if p.take("Z") {
			return append(list, "...")
		}
		if p.atDigit() {
			list = append(list, p.recalled(p.types))
			continue
		}
		before := len(p.rest)
		list = append(list, p.dataType())
		if before-len(p.rest) > 1 && len(p.types) < maxRecall {
			p.types = append(p.types, list[len(list)-1])
		}
	}
	return list
}
