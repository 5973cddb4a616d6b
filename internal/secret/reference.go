// Package secret keeps passwords and tokens out of what perfrig stores and shows.
//
// A secret is recognised by its place: the name of its variable, the flag before
// it, or the URL around it. From then on it is known by its value, and is
// replaced wherever that turns up. What replaces it is a reference such as
// {{secret.API_TOKEN}}, which names the variable from which a repeat takes it.
// No hash of a value is kept, since a weak password could be guessed from it.
package secret

import (
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// Prefix begins the name within a reference.
const Prefix = "secret."

const opening = "{{" + Prefix

var (
	reference    = lazyregexp.New(`\{\{secret\.([\w.-]+)\}\}`)
	anyReference = lazyregexp.New(`\{\{!* *[A-Za-z_][\w.-]* *\}\}`)
)

// Reference is the text that stands for the secret of this name.
func Reference(name string) string { return opening + name + "}}" }

// Names returns the names of the secrets that text refers to.
func Names(text string) []string {
	var names []string
	for _, match := range reference().FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// Unnamed makes all references alike. Two runs may have taken one secret from different variables.
func Unnamed(text string) string { return reference().ReplaceAllLiteralString(text, Reference("")) }

// Fill replaces the references for which lookUp has a value, and leaves the others.
func Fill(text string, lookUp func(name string) (string, bool)) string {
	if !strings.Contains(text, opening) {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(typed string) string {
		value, found := lookUp(Names(typed)[0])
		if !found {
			return typed
		}
		return value
	})
}
