package timetrace

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/perfrig/perfrig/analyze/internal/read/msvc"
)

// maxDemangled is a power of two. Back references let a short symbol stand for
// gigabytes of text.
const maxDemangled = 20

// longestSymbol bounds the work of the demanglers. A longer symbol is shown as it is.
const longestSymbol = 256 << 10

// demangled is a symbol as source code would spell it, or else the symbol itself.
// Only the whole signature has the return type and the parameters.
func demangled(symbol string, wholeSignature bool) (text string) {
	if len(symbol) > longestSymbol {
		return symbol
	}
	name, parameters, isMicrosofts := msvc.Demangle(symbol)
	options := []demangle.Option{demangle.MaxLength(maxDemangled)}
	if !wholeSignature {
		parameters = ""
		options = append(options, demangle.NoParams, demangle.NoClones)
	}
	if isMicrosofts {
		return name + parameters
	}
	text = symbol
	defer func() { _ = recover() }() // the library panics on some damaged symbols
	if strings.HasPrefix(symbol, "__Z") {
		symbol = symbol[1:] // as Mach-O spells it
	}
	if readable, err := demangle.ToString(symbol, options...); err == nil {
		return readable
	}
	return text
}
