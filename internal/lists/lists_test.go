package lists

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheOrderOfItemsIsKept(t *testing.T) {
	words := []string{"bb", "a", "cc", "a", "ddd"}
	length := func(word string) int { return len(word) }
	isLong := func(word string) bool { return len(word) > 1 }
	longFirst := func(a, b string) int { return TrueFirst(isLong(a), isLong(b)) }
	for want, got := range map[string]any{
		"[bb cc ddd]":           Filter(words, isLong),
		"[BB A CC A DDD]":       Map(words, strings.ToUpper),
		"[[bb cc] [a a] [ddd]]": GroupBy(words, length),
		"[bb a cc ddd]":         Distinct(words),
		"[bb a]":                First(words, 2),
		"[bb a cc a ddd]":       First(words, 9),
		"[bb cc ddd a a]":       slices.SortedStableFunc(slices.Values(words), longFirst),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if word, found := Find(words[1:], isLong); word != "cc" || !found {
		t.Errorf("found %q", word)
	}
	if word, found := Find(words[1:2], isLong); word != "" || found {
		t.Errorf("found %q among short words", word)
	}
}
