package render

import (
	"strings"
	"testing"
)

func TestOnlyNamesOfCodeAreAbridged(t *testing.T) {
	for sentence, want := range map[string]string{
		"Who calls std::vector<int, std::allocator<int> >::push_back(int const&) most": "Who calls std::vecto…nt const&) most",
		"(anonymous namespace)::work(int, int) is hot":                                 "(anonymous…(int, int) is hot",
		"see ns::operator<<(stream&, long) and then some":                              "see ns::operat…am&, long) and then some",
		"the output is in /a/very/long/path/that/is/copied (all of it)":                "the output is in /a/very/long/path/that/is/copied (all of it)",
		"a<b is no name, and all these words stay as they are":                         "a<b is no name, and all these words stay as they are",
	} {
		if got := abridge(sentence, 21); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLinesBreakWhereTheyDoLeastHarm(t *testing.T) {
	for words, want := range map[string]string{
		"it took 201 ns, then":  "it took|201 ns, then",
		"give --runs 1000 then": "give|--runs 1000|then",
		"in runs/one/two/three": "in|runs/one/|two/three",
		"it took 201 turns":     "it took 201|turns",
	} {
		if got := strings.Join(wrap(words, 12), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
