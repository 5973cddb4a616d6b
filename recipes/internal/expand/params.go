package expand

import (
	"regexp"
	"slices"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// param is what the layers of one series say about a name. A later value
// replaces an earlier one, and still has to meet the earlier rules.
type param struct {
	at       document.Position
	value    *document.Node
	from     *document.Node
	depth    int  // of the layer that gave from
	given    bool // the value is not the one it was declared with
	optional bool
	pattern  string
	excludes []*document.Node
	help     string
}

func (p *param) apply(entry document.Entry, depth int) {
	n := entry.Value
	if n.Kind != document.Map || n.Get("default") != nil || n.Get("from") != nil {
		p.given = p.at != document.Position{}
	}
	p.at = entry.At
	if n.Kind != document.Map {
		p.value, p.from = n, nil
		return
	}
	if n.Get("default") != nil || n.Get("from") != nil {
		p.value, p.from, p.depth = n.Get("default"), n.Get("from"), depth
	}
	if optional, given := n.Get("optional").Bool(); given {
		p.optional = optional
	}
	if excludes := n.Get("excludes"); excludes != nil {
		p.excludes = excludes.Each()
	}
	p.pattern, p.help = n.Get("pattern").Or(p.pattern), n.Get("help").Or(p.help)
}

// scope resolves one series.
type scope struct {
	*planner
	key    resolved.Key
	layers stack
	names  []string // as written
	params map[string]*param

	values map[string]value
	// early is set in the scope in which outside commands are prepared, where
	// no value that they give exists yet.
	early bool
	// waiting holds the commands that another host will run or complete.
	waiting []resolved.Command
}

// value is what a name stands for.
type value struct {
	words []template.Word
	state state
}

type state int

const (
	set     state = iota
	unset         // what uses it is dropped
	pending       // being worked out, so a use of it is a cycle
)

func (p *planner) newScope(key resolved.Key, layers stack, combination []document.Entry) *scope {
	s := &scope{planner: p, key: key, layers: layers, params: map[string]*param{}, values: map[string]value{}}
	declare := func(levels grammar.Level) {
		for depth, l := range layers {
			if l.level&levels != 0 {
				for _, entry := range l.Get("params").Pairs() {
					s.param(entry.Name).apply(entry, depth)
				}
			}
		}
	}
	declare(grammar.Top | grammar.Workload)
	for _, entry := range combination {
		if s.key.Params == nil {
			s.key.Params = map[string]string{}
		}
		s.key.Params[entry.Name] = grammar.MatrixLabel(entry.Value)
		if entry.Value.Kind == document.Null { // a value like any other here
			entry.Value = &document.Node{At: entry.At, Kind: document.Scalar, Text: entry.Value.Text}
		}
		s.param(entry.Name).apply(entry, 0)
	}
	declare(grammar.Variant | grammar.CommandLine)
	s.applySet(func(name string) bool { _, inMatrix := s.key.Params[name]; return !inMatrix })
	s.applyEnvFlags()
	declare(grammar.Pass)
	// A pass's own values beat --set, but not the params that a pass introduces for the user to set.
	s.applySet(func(name string) bool {
		return s.params[name].value.Empty() && s.params[name].from == nil && !s.declaredOutsidePass(name)
	})
	return s
}

func (s *scope) declaredOutsidePass(name string) bool {
	return slices.ContainsFunc(s.layers, func(l layer) bool {
		return l.level != grammar.Pass && l.Get("params").Get(name) != nil
	})
}

func (s *scope) param(name string) *param {
	if s.params[name] == nil {
		s.params[name] = &param{}
		s.names = append(s.names, name)
	}
	return s.params[name]
}

func (s *scope) applySet(applies func(name string) bool) {
	for _, name := range s.checker.Params() {
		values, given := s.choices.set[name]
		if !given {
			continue
		}
		if p := s.param(name); applies(name) {
			if p.value.Is(document.List) {
				p.value = s.setList(values)
			} else {
				p.value = flagText("--set", values[len(values)-1])
			}
			p.from, p.given = nil, true
		}
	}
}

// applyEnvFlags takes --env NAME=VALUE for --set, where the recipe's NAME is
// just a param that has rules. Otherwise the flag would slip past them.
func (s *scope) applyEnvFlags() {
	for _, flags := range s.flags {
		for _, entry := range flags.Get("env").Pairs() {
			var parts []template.Part
			for _, l := range s.layers[:len(s.layers)-len(s.flags)] {
				if value := l.Get("env").Get(entry.Name); value != nil {
					parts = template.Parse(value.Or(""))
				}
			}
			if len(parts) != 1 || parts[0].Escaped || len(template.Names(entry.Value.Text)) > 0 {
				continue
			}
			name := parts[0].Name
			_, inMatrix := s.key.Params[name]
			if p := s.params[name]; p != nil && !inMatrix && (p.pattern != "" || len(s.rivals(name)) > 0) {
				p.value, p.from, p.given = entry.Value, nil, true
			}
		}
	}
}

// rivals returns the params that exclude this one, or that it excludes.
func (s *scope) rivals(name string) []string {
	excludes := func(a, b string) bool {
		return slices.ContainsFunc(s.params[a].excludes, func(n *document.Node) bool { return n.Text == b })
	}
	return slices.DeleteFunc(slices.Clone(s.names), func(other string) bool {
		return other == name || !excludes(name, other) && !excludes(other, name)
	})
}

// givesWay reports whether an optional param's default yields to a rival that was given.
func (s *scope) givesWay(name string, p *param) bool {
	return p.optional && !p.given && (p.from != nil || !p.value.Empty()) && slices.ContainsFunc(s.rivals(name), func(other string) bool {
		return s.params[other].given && !s.params[other].value.Empty()
	})
}

// checkParams looks at every param that needs no outside command, used or not.
func (s *scope) checkParams() {
	for _, name := range s.names {
		p := s.params[name]
		if p.from != nil {
			continue
		}
		if s.lookUp(name, p.at).state != set {
			continue
		}
		for _, other := range p.excludes {
			if s.params[other.Text] != nil && other.Text != name && s.lookUp(other.Text, other.At).state == set {
				s.problems.Addf(other.At, "params %q and %q exclude each other; set only one",
					min(name, other.Text), max(name, other.Text))
			}
		}
	}
}

func (s *scope) evaluate(name string, p *param) value {
	v := value{state: unset}
	at := p.at
	switch {
	case s.givesWay(name, p):
	case p.from != nil:
		v = s.fromCommand(name, p)
	case p.value.Empty():
		if !p.optional && !s.unfinished() {
			s.problems.Addf(p.at, "param %q is required%s; give it with --set %s=VALUE", name, aside(p.help), name)
		}
	default:
		at = p.value.At
		v = s.valueOf(p)
	}
	if p.pattern == "" {
		return v
	}
	pattern, err := regexp.Compile(p.pattern)
	if err != nil {
		return v // the grammar has reported it
	}
	pattern.Longest()
	for _, word := range v.words {
		text := word.String()
		if span := pattern.FindStringIndex(text); span == nil || span[1]-span[0] < len(text) {
			s.problems.Addf(at, "param %q is %q, which does not match %s%s", name, text, p.pattern, aside(p.help))
		}
	}
	return v
}

func (s *scope) valueOf(p *param) value {
	if p.value.Kind == document.List {
		return value{words: s.arguments(p.value)}
	}
	missing := refuse
	if p.optional {
		missing = drop
	}
	filled, complete := s.fillWith(p.value, missing)
	if !complete {
		return value{state: unset}
	}
	return value{words: filled.Words()}
}

func aside(help string) string {
	if help == "" {
		return ""
	}
	return " (" + help + ")"
}
