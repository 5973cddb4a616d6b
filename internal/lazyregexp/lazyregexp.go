// Package lazyregexp compiles a pattern on its first use.
//
// A pattern that is compiled in a package's variable costs time and memory at
// every start of perfrig, and again in each launcher.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New returns a function that gives the compiled pattern. It panics if the pattern is not valid.
func New(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
