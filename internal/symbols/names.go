package symbols

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// maxNamePower bounds a name at 2^12 bytes: a short symbol can stand for a huge one.
const maxNamePower = 12

// readable spells a C++ or Rust symbol as its source does, less the parameters.
func readable(symbol string) (name string) {
	if !strings.HasPrefix(symbol, "_Z") && !strings.HasPrefix(symbol, "_R") {
		return symbol
	}
	name = symbol
	defer func() { _ = recover() }() // the library panics on some damaged symbols
	mangled, stub := strings.CutSuffix(symbol, pltSuffix)
	text, err := demangle.ToString(mangled, demangle.NoParams, demangle.MaxLength(maxNamePower))
	if err != nil {
		return symbol
	}
	if stub {
		text += pltSuffix
	}
	return text
}
