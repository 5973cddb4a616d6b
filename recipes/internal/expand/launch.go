package expand

import (
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// Defaults of a companion.
const (
	companionWait   = time.Second
	companionSignal = "TERM"
)

// launch fills in what starts around and beside the command.
func (s *scope) launch(series *resolved.Series) {
	var depth int
	if series.Wrap, depth = s.hook("wrap"); len(series.Wrap) > 0 && series.Attach != nil {
		s.problems.Addf(s.layers[depth].Get("wrap").At, "wrap goes in front of a command, and attach starts none; remove one of them")
	}
	series.Companion = s.companion()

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

func (s *scope) companion() *resolved.Companion {
	for _, l := range slices.Backward(s.layers) {
		n := l.Get("companion")
		if n == nil {
			continue
		}
		var options *document.Node
		if n.Kind == document.Map {
			rest := *n
			rest.Entries = slices.DeleteFunc(slices.Clone(n.Entries), func(entry document.Entry) bool { return entry.Name == "command" })
			n, options = n.Get("command"), s.filledKey("companion", &rest)
		}
		command, complete := s.hookCommand("companion", n)
		if !complete {
			continue
		}
		if len(command) == 0 {
			return nil
		}
		return &resolved.Companion{
			Command: command, Ready: options.Get("ready").Or(""), Wait: durationOr(options.Get("wait"), companionWait),
			Signal: grammar.SignalName(options.Get("signal").Or(companionSignal)), Grace: durationOr(options.Get("grace"), defaultGrace),
		}
	}
	return nil
}
