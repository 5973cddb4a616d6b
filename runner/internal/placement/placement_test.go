package placement

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/topology"
)

func TestCopiesFollowTheRealCores(t *testing.T) {
	adjacent := []topology.Set{{0, 1}, {2, 3}, {4}, {5}} // a hybrid
	apart := []topology.Set{{0, 3}, {1, 4}, {2, 5}}
	all := []int{0, 1, 2, 3, 4, 5}
	for _, test := range []struct {
		cores    []topology.Set
		allowed  []int
		copies   int
		siblings bool
		want     string
	}{
		{adjacent, all, 3, false, "[0 2 4]"},
		{adjacent, all, 2, true, "[0 1]"},
		{apart, all, 2, false, "[0 1]"},
		{apart, all, 4, true, "[0 3 1 4]"},
		{apart, []int{2, 4, 5}, 2, false, "[4 2]"},
		{apart, []int{2, 4, 5}, 2, true, "[2 5]"},
		{apart, all, 4, false, "do not fit the 3 usable cores"},
		{adjacent, all, 5, true, "do not fit the 4 SMT threads"},
		{apart, []int{0, 1}, 2, true, "needs SMT"},
	} {
		if got := fmt.Sprint(CPUs(test.cores, test.allowed, test.copies, test.siblings)); !strings.Contains(got, test.want) {
			t.Errorf("%+v gave %s", test, got)
		}
	}
}
