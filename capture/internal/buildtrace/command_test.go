package buildtrace

import (
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/resolved"
)

func TestTheBuildFolderIsFoundWhateverItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dir := "/b" + rapid.StringMatching(`[a-z $'"*;-]{0,6}`).Draw(t, "dir")
		words := slices.Concat(rapid.SampledFrom([][]string{nil, {"nice", "-n", "5"}}).Draw(t, "wrapper"),
			rapid.SampledFrom([][]string{{"make", "-C", dir}, {"ninja", "-C" + dir}, {"cmake", "--build", dir}, {"make", "--directory=" + dir}}).Draw(t, "build"))
		if rapid.Bool().Draw(t, "script") {
			words = []string{"/bin/sh", "-c", "true && " + resolved.Quote(words...)}
		}
		if got := readCommand(words, "/src", nil); !slices.Contains(got.dirs, dir) {
			t.Fatalf("%q builds in %q", words, got.dirs)
		}
	})
}

func FuzzScript(f *testing.F) {
	f.Add(`cd "$OUT" && make -C sub $(nproc)`)
	f.Fuzz(func(t *testing.T, script string) {
		for _, dir := range readCommand([]string{"sh", "-c", script}, "/src", []string{"OUT=/out"}).dirs {
			if !filepath.IsAbs(dir) {
				t.Errorf("%q is not absolute", dir)
			}
		}
	})
}
