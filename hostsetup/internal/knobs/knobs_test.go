package knobs

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func checkSpelling(t interface{ Fatalf(string, ...any) }, value string) {
	for _, name := range Names() {
		usual, err := Canonical(name, value)
		if err != nil && !strings.HasPrefix(err.Error(), name+" ") {
			t.Fatalf("the error does not name %s: %v", name, err)
		}
		if again, againErr := Canonical(name, usual); err == nil && (again != usual || againErr != nil) {
			t.Fatalf("%s=%q is spelled %q, and that %q: %v", name, value, usual, again, againErr)
		}
	}
}

func TestAValueIsRefusedByNameOrHasOneSpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkSpelling(t, rapid.StringMatching(`(?i)on|no|true|keep|fixed|[0-9.,-]{0,5}([kmg]hz)?`).Draw(t, "value"))
	})
}

func FuzzValue(f *testing.F) {
	f.Add("2.5GHz")
	f.Add("0-3,8")
	f.Fuzz(func(t *testing.T, value string) { checkSpelling(t, value) })
}
