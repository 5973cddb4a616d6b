package expand

import (
	"slices"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
	"github.com/perfrig/perfrig/recipes/internal/shell"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// target finds the last layer that says what to measure.
func (s *scope) target() (command, attach *document.Node) {
	for _, l := range slices.Backward(s.layers) {
		if attach := s.filledKey("attach", l.Get("attach")); !attach.Empty() {
			return nil, attach
		}
		if command := l.Get("command"); command != nil {
			return command, nil
		}
	}
	return nil, nil
}

// command appends the args of the layers.
func (s *scope) command(n *document.Node, layers stack) resolved.Command {
	var args []template.Word
	for _, l := range layers {
		args = append(args, s.arguments(l.Get("args"))...)
	}
	before := s.problems.Count()
	var alone, command resolved.Command
	if n.Kind == document.List {
		words := s.arguments(n)
		alone = shell.Vector(words)
		command = shell.Vector(append(words, args...))
	} else {
		filled, complete := s.fill(n)
		if !complete && (s.CheckOnly || s.problems.Any()) {
			filled = withStandIns(filled)
		}
		alone = s.script("command", n, filled, nil)
		if len(args) == 0 {
			command = alone
		} else {
			command = s.script("command", n, filled, args)
		}
	}
	undecided := s.problems.Count() > before || len(n.Items) > 0 && (s.CheckOnly || s.problems.Any())
	if !undecided && (len(alone) == 0 || alone[0] == "") {
		s.problems.Addf(n.At, "the command is empty; name a program")
	}
	return command
}

// withStandIns lets a script be checked before its values are known.
func withStandIns(filled template.Filled) template.Filled {
	for i := range filled {
		if filled[i].Filled && filled[i].Words == nil {
			filled[i].Words = []template.Word{template.Plain("1")}
		}
	}
	return filled
}

func (s *scope) script(key string, n *document.Node, filled template.Filled, args []template.Word) resolved.Command {
	command, err := shell.Command(filled, args)
	if key == "wrap" { // the command follows it, so no shell can stand between them
		command, err = shell.Words(filled)
	}
	if err != nil {
		s.problems.Addf(n.At, "%s: %v", key, err)
	}
	return command
}

// hook returns a hook and the depth of the layer that it comes from.
func (s *scope) hook(key string) (resolved.Command, int) {
	for depth, l := range slices.Backward(s.layers) {
		if n := l.Get(key); n != nil {
			if command, complete := s.hookCommand(key, n); complete {
				return command, depth
			}
		}
	}
	return nil, 0
}

// hookCommand is incomplete if the hook uses something that is unset.
func (s *scope) hookCommand(key string, n *document.Node) (command resolved.Command, complete bool) {
	if n.Kind != document.Scalar {
		var words []template.Word
		for _, item := range n.Items {
			filled, complete := s.fill(item)
			if !complete {
				if s.Elsewhere {
					s.waiting = append(s.waiting, shell.Vector(s.arguments(n)))
				}
				return nil, false
			}
			words = append(words, filled.Words()...)
		}
		return shell.Vector(words), true
	}
	filled, complete := s.fill(n)
	switch {
	case !complete:
		s.waiting = append(s.waiting, s.script(key, n, withStandIns(filled), nil))
		return nil, false
	case filled.Sole() && len(filled[0].Words) != 1:
		return shell.Vector(filled[0].Words), true
	case filled.Sole():
		filled = filled[0].Words[0].Source()
	}
	return s.script(key, n, filled, nil), true
}

// env merges the env of some layers.
func (s *scope) env(layers stack) resolved.Env {
	env := resolved.Env{}
	for _, l := range layers {
		for _, entry := range l.Get("env").Pairs() {
			if entry.Value.Empty() {
				env[entry.Name] = nil
				continue
			}
			missing := blank // as in a shell: "/opt/lib:{{env.LD_LIBRARY_PATH}}"
			if len(template.Parse(entry.Value.Text)) == 1 {
				missing = drop
			}
			if filled, complete := s.fillWith(entry.Value, missing); complete {
				env[entry.Name] = new(filled.Word().Text())
			}
		}
	}
	return env
}

// downTo returns the layers as far as depth, and the command line.
func (s *scope) downTo(depth int) stack {
	var layers stack
	for i, l := range s.layers {
		if i <= depth || l.level == grammar.CommandLine {
			layers = append(layers, l)
		}
	}
	return layers
}

// build gets the series' env, except that a pass without a build of its own passes on only what
// the build is known to read. A pass mostly sets variables to probe the program that was measured.
func (s *scope) build(env resolved.Env) *resolved.Build {
	command, depth := s.hook("build")
	if len(command) == 0 {
		return nil
	}
	layers := slices.Clone(s.layers)
	if layers[depth].level != grammar.Pass {
		layers = slices.DeleteFunc(layers, func(l layer) bool { return l.level == grammar.Pass })
	}
	build := &resolved.Build{Command: command, Env: s.env(layers)}
	named := command.Identifiers()
	for name := range env {
		if resolved.IsBuildVariable(name) || slices.Contains(named, name) {
			build.Env[name] = env[name]
		}
	}
	return build
}
