package builds

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
	"github.com/perfrig/perfrig/runner/internal/mention"
)

// rivals is a project with a build for each variant. Each writes the variant's name to app and to notes.
type rivals struct {
	*Set
	dir, kept string
	targets   []*Target
	made      []string
}

func prepareRivals(t *testing.T, variants ...string) *rivals {
	run := t.TempDir()
	r := &rivals{dir: t.TempDir(), kept: filepath.Join(run, "kept")}
	r.Set = NewSet(filepath.Join(run, "builds"), r.kept, true)
	for _, variant := range variants {
		target := &Target{
			Label: variant, Workload: "app",
			Build:    mention.Command{Args: []string{"build", variant}, Dir: r.dir},
			Run:      mention.Command{Args: []string{"./app"}, Dir: r.dir},
			Displace: func(context.Context, bool) error { return nil },
			Make: func(context.Context, map[string]string) error {
				r.made = append(r.made, variant)
				testenv.Must(t, os.WriteFile(filepath.Join(r.dir, "notes"), []byte(variant), 0o666))
				return os.WriteFile(filepath.Join(r.dir, "app"), []byte(variant), 0o777)
			},
		}
		r.Add(t.Context(), target)
		r.targets = append(r.targets, target)
	}
	testenv.Must(t, r.Prepare(t.Context(), r.targets))
	return r
}

func (r *rivals) content(name string) string { return mention.ReadText(filepath.Join(r.dir, name)) }

func TestEachVariantRunsItsOwnBuildAndTheLastOneStays(t *testing.T) {
	r := prepareRivals(t, "plain", "optimised")
	for _, turn := range []int{0, 1, 1, 0} {
		testenv.Must(t, r.Use(t.Context(), r.targets[turn]))
		if got, want := r.content("app"), r.targets[turn].Label; got != want {
			t.Errorf("%s ran the build of %s", want, got)
		}
	}
	kept, err := r.Close()
	if err != nil || len(kept) > 0 || r.content("app") != "optimised" {
		t.Errorf("the build of %s stayed, and %q were kept (%v)", r.content("app"), kept, err)
	}
	if !slices.Equal(r.made, []string{"plain", "optimised"}) {
		t.Errorf("the builds were %q, want each once", r.made)
	}
}

func TestAnEditDuringTheRunIsNotLost(t *testing.T) {
	r := prepareRivals(t, "plain", "optimised")
	testenv.Must(t, r.Use(t.Context(), r.targets[0]))
	testenv.Must(t, os.WriteFile(filepath.Join(r.dir, "notes"), []byte("written by hand"), 0o666))
	testenv.Must(t, r.Use(t.Context(), r.targets[1]))
	_, err := r.Close()
	testenv.Must(t, err)
	if got := r.content("notes"); got != "written by hand" {
		t.Errorf("the notes hold %q", got)
	}
	aside, _ := filepath.Glob(filepath.Join(r.kept, "*", "notes"))
	if len(aside) != 1 || mention.ReadText(aside[0]) != "optimised" {
		t.Errorf("the last build's notes are not kept: %q", aside)
	}
}
