package expand

import "github.com/perfrig/perfrig/internal/resolved"

// launch fills in what starts around and beside the command.
func (s *scope) launch(series *resolved.Series) {
	var depth int
	series.Wrap, depth = s.hook("wrap")
	if len(series.Wrap) > 0 && series.Attach != nil {
		s.problems.Addf(s.layers[depth].Get("wrap").At,
			"wrap goes in front of a command, and attach starts none; remove one of them")
	}
	series.Services, series.Companion = s.services(), s.companion()

	copies, placement := s.get("copies"), s.get("placement")
	if copies.Empty() {
		if !placement.Empty() && s.layers.last("copies") == nil {
			s.problems.Addf(placement.At, "placement says where copies run; add copies: N")
		}
		return
	}
	series.Copies, series.Placement = integer(copies), placement.Or(resolved.OnCores)
	switch {
	case series.Attach != nil:
		s.problems.Addf(copies.At, "copies start a command several times, and attach starts none; remove one of them")
	case series.PTY:
		s.problems.Addf(copies.At, "copies cannot share a terminal; remove copies or pty")
	}
}
