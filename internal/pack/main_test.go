package pack

import (
	"flag"
	"testing"
)

// TestMain seeds the property tests. A -rapid.seed flag still wins.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
