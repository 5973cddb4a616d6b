package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/suggest"
)

// placeholder also takes in the character that makes braces another program's: ${HOME}, @{upstream}, %{url},
// v1^{commit}, {{out}}, and \{name}.
var placeholder = lazyregexp.New(`([$@%^{\\]?)\{(!*[A-Za-z_][\w-]*)\}`)

// isDeclared reports whether the command itself makes a placeholder of the name, as xargs -I{x} does.
func isDeclared(text, name string) bool {
	return regexp.MustCompile(`\s(-I ?|--replace=)\{` + regexp.QuoteMeta(name) + `\}`).MatchString(text)
}

// isQuotedWord reports whether the name stands in a plain word within double quotes, as in "data-{size}.txt".
func isQuotedWord(text, name string) bool {
	pattern := `(^|[\s=])"[\w./=-]*\{` + regexp.QuoteMeta(name) + `\}[\w./=-]*"(\s|$)`
	for _, at := range regexp.MustCompile(pattern).FindAllStringIndex(text, -1) {
		_, err := splitWords(text[:at[0]])
		if err == nil {
			return true
		}
	}
	return false
}

// checkPlaceholders refuses a {name} that is no parameter. Within quotes it may be code, as in awk '{print}'.
// There it is a mistake only if it is close to a parameter's name, or if a parameter is used nowhere.
func (o Options) checkPlaceholders() error {
	texts := slices.Concat(o.Commands, o.Setup, o.Prepare, o.Conclude, o.Cleanup, []string{o.Input})
	var names []string
	oneIsUnused := false
	for _, param := range o.Params {
		names = append(names, param.Name)
		isUsed := slices.ContainsFunc(texts, func(text string) bool {
			return strings.Contains(text, "{"+param.Name+"}")
		})
		oneIsUnused = oneIsUnused || !isUsed
	}
	for _, text := range texts {
		for _, at := range placeholder().FindAllStringSubmatchIndex(text, -1) {
			name := text[at[4]:at[5]]
			if at[3] > at[2] || slices.Contains(names, name) || isDeclared(text, name) {
				continue
			}
			meant, isClose := suggest.Nearest(name, names)
			_, err := splitWords(text[:at[0]])
			isCode := err != nil && (len(names) == 0 || !isQuotedWord(text, name))
			switch {
			case isClose:
				return fmt.Errorf("%s: {%s} is no parameter; did you mean {%s}?", text, name, meant)
			case !isCode || oneIsUnused:
				return fmt.Errorf("%s: {%s} is no parameter; give its values with -L %[2]s A,B,…, "+
					"or put it in single quotes if it is text", text, name)
			}
		}
	}
	return nil
}
