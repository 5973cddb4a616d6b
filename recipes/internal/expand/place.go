package expand

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/perfrig/perfrig/internal/resolved"
)

// from is where a path leads that starts in dir.
func from(dir, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, name[1:])
		}
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func (s *scope) dir() string { return from(s.Base, s.get("dir").Or(".")) }

// place says where the series runs, and sees that what must be there already is.
func (s *scope) place(series *resolved.Series) {
	series.Dir, series.Input = s.dir(), s.get("input").Or("")
	for _, globs := range s.amended("send") {
		for _, glob := range globs.Each() {
			series.Send = append(series.Send, glob.Text)
		}
	}
	if s.Elsewhere {
		series.Far = &resolved.Far{Dir: s.get("dir").Or("."), Revision: !s.layers.last("revision").Empty()}
		return
	}
	if strings.HasPrefix(series.Input, "~/") {
		series.Input = from(series.Dir, series.Input)
	}
	if revision := s.get("revision"); revision.Or("") != "" {
		series.Revision = s.commit(revision, series.Dir)
		return
	}
	at := s.Root.At
	if dir := s.get("dir"); dir != nil {
		at = dir.At
	}
	if info, err := os.Stat(series.Dir); !s.hooked && (err != nil || !info.IsDir()) {
		s.problems.Addf(at, "dir: there is no folder %s; a relative dir starts at %s", series.Dir, s.Base)
	}
	s.hooked = s.hooked || series.Build != nil || series.Before != nil
	if series.Input != "" && !s.hooked {
		if info, err := os.Stat(from(series.Dir, series.Input)); err != nil || info.IsDir() {
			s.problems.Addf(s.get("input").At, "input: there is no file %s; a relative one starts at dir",
				from(series.Dir, series.Input))
		}
	}
}
