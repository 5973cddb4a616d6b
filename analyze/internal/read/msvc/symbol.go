// Package msvc makes Microsoft's C++ function symbols readable.
//
// The Itanium library does not read them, and a build for Windows has no others.
// It covers what names a function: no data, thunks or type descriptors. Access,
// calling convention and return type are left out, as are the words class and
// struct, so that a name reads as it does among clang's instantiations.
package msvc

import (
	"strconv"
	"strings"
)

// Limits against symbols whose back references stand for huge names.
const (
	maxDepth  = 256
	maxOutput = 16 << 20
	maxRecall = 10 // a back reference is one digit
)

// Demangle gives a function's qualified name, and its parameters in parentheses.
func Demangle(symbol string) (name, parameters string, ok bool) {
	symbol = strings.TrimPrefix(symbol, "\x01") // LLVM's mark for a name that is final
	if !strings.HasPrefix(symbol, "?") {
		return "", "", false
	}
	p := &parser{rest: symbol}
	name, parameters = p.symbol()
	if p.failed || p.rest != "" && p.rest[0] != '.' {
		return "", "", false
	}
	return name, parameters, true
}

// parser never stops early: after a failure there is nothing left to read, so
// every loop ends and every result is thrown away.
type parser struct {
	rest   string
	failed bool
	recall
	depth, output int
}

// recall is what digits refer back to. Each template argument list has its own.
type recall struct{ names, types []string }

func (p *parser) fail() string {
	p.rest, p.failed = "", true
	return ""
}

func (p *parser) take(prefix string) (taken bool) {
	p.rest, taken = strings.CutPrefix(p.rest, prefix)
	return taken
}

func (p *parser) next() byte {
	if p.rest == "" {
		p.fail()
		return 0
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

// until reports whether a list goes on, and takes its end if not.
func (p *parser) until(end string) bool {
	if p.rest == "" {
		p.fail()
	}
	return !p.failed && !p.take(end)
}

func (p *parser) atDigit() bool { return p.rest != "" && p.rest[0]-'0' <= 9 }

// enter guards a recursion. The caller defers leave.
func (p *parser) enter() {
	p.depth++
	if p.depth > maxDepth {
		p.fail()
	}
}

func (p *parser) leave(result *string) {
	p.depth--
	p.output += len(*result)
	if p.output > maxOutput {
		*result = p.fail()
	}
}

func (p *parser) recalled(from []string) string {
	at := int(p.next() - '0')
	if at >= len(from) {
		return p.fail()
	}
	p.output += len(from[at])
	if p.output > maxOutput {
		return p.fail()
	}
	return from[at]
}

// number reads one digit for 1 to 10, or hexadecimal in the letters A to P.
func (p *parser) number() string {
	sign := ""
	if p.take("?") {
		sign = "-"
	}
	if p.atDigit() {
		return sign + strconv.Itoa(int(p.next()-'0')+1)
	}
	var n uint64
	for p.until("@") {
		digit := p.next() - 'A'
		if digit > 15 {
			return p.fail()
		}
		n = n<<4 | uint64(digit)
	}
	if sign == "" {
		return strconv.FormatInt(int64(n), 10)
	}
	return sign + strconv.FormatUint(n, 10)
}

// symbol reads a whole symbol, which may be a variable when it is inside another.
func (p *parser) symbol() (name, parameters string) {
	p.enter()
	defer p.leave(&name)
	switch {
	case p.take("??__E"):
		name = "dynamic initializer for " + p.initialized()
	case p.take("??__F"):
		name = "dynamic atexit destructor for " + p.initialized()
	case p.take("?"):
		name = p.functionName()
	default:
		return p.fail(), ""
	}
	const functionKinds, staticKinds = "ABEFIJMNQRUV", "CDKLSTYZ" // with and without this
	p.take("$$J0")
	switch kind := p.next(); {
	case kind == '9': // extern "C"
	case kind-'0' <= 4:
		p.dataType()
		p.qualifiers()
	case strings.IndexByte(functionKinds+staticKinds, kind) >= 0:
		var result string
		result, parameters = p.function(strings.IndexByte(functionKinds, kind) >= 0)
		name = strings.Replace(name, conversion, "operator "+result, 1)
	default:
		p.fail()
	}
	return name, parameters
}

// initialized reads the variable of an initializer or an exit handler.
func (p *parser) initialized() string {
	if !strings.HasPrefix(p.rest, "?") || strings.HasPrefix(p.rest, "?$") {
		return p.functionName()
	}
	name, _ := p.symbol()
	if !p.take("@@") {
		return p.fail()
	}
	return name
}
