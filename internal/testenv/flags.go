package testenv

import (
	"flag"
	"regexp"
	"strings"
	"testing"
)

// Seeded is the body of a TestMain whose property tests draw the same cases
// every time. A -rapid.seed flag still wins.
func Seeded(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a package without such tests has no such flag
	m.Run()
}

// Only is the -test.run pattern for one test and its subtests.
func Only(t testing.TB) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
}
