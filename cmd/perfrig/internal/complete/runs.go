package complete

import (
	"fmt"
	"path/filepath"

	"github.com/perfrig/perfrig/internal/rundir"
)

// countedBack is how many runs are also offered as latest, latest~1 and so on.
const countedBack = 5

func runs() (words []Word) {
	entries, _ := rundir.List(rundir.DefaultRoot)
	for back, entry := range entries {
		folder := filepath.Base(entry.Dir)
		switch {
		case back == 0:
			words = append(words, Word{Text: "latest", Help: folder})
		case back < countedBack:
			words = append(words, Word{Text: fmt.Sprintf("latest~%d", back), Help: folder})
		}
		words = append(words, Word{Text: folder, Help: entry.State()})
	}
	return words
}
