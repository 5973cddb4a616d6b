package ninja

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// ManifestName is the file that ninja reads unless it is given another.
const ManifestName = "build.ninja"

const (
	maxIncludeDepth = 32
	maxFiles        = 100_000
	maxStatement    = 8 << 20
	// maxValue cuts a variable short. Long ones are flags, which no path uses.
	maxValue = 4096
)

var errLongStatement = fmt.Errorf("a statement passes the limit of %d MiB", maxStatement>>20)

// ReadManifest reads the dependencies from a build.ninja and the files that it
// includes. Explicit, implicit and order-only inputs all make a step wait, and so
// do those that dyndep files add, as for C++ modules.
func ReadManifest(name string, open func(name string) (io.ReadCloser, error)) (Graph, error) {
	m := manifest{
		graph: Graph{}, open: open, paths: map[string]string{}, dyndeps: map[string][][]string{},
		text:     limit{noun: "line", maxItems: 20_000_000, maxBytes: 512 << 20},
		names:    limit{noun: "name", maxItems: 1_000_000, maxBytes: 96 << 20},
		mentions: limit{noun: "path", maxItems: 6_000_000, maxBytes: 1 << 30},
	}
	if err := m.load(name, []scope{{}}, 0); err != nil {
		return nil, err
	}
	for _, file := range slices.Sorted(maps.Keys(m.dyndeps)) {
		// The file is itself built, so it is missing for targets that never were.
		if err := m.addDyndeps(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return m.graph, nil
}

type manifest struct {
	graph Graph
	open  func(string) (io.ReadCloser, error)
	files int
	paths map[string]string // one copy of each
	// The limits count what is read, the paths and variables that are kept, and each use of a path.
	text, names, mentions limit
	// dyndeps gives, for each dyndep file, the outputs of each statement that names it.
	dyndeps map[string][][]string
}

type scope map[string]string

// load reads a file. The innermost of its scopes is first.
func (m *manifest) load(name string, scopes []scope, depth int) error {
	m.files++
	if depth > maxIncludeDepth || m.files > maxFiles {
		return fmt.Errorf("includes nest deeper than %d, or number over %d", maxIncludeDepth, maxFiles)
	}
	return m.statements(name, func(line string, variables []string) error {
		keyword, rest, _ := strings.Cut(line, " ")
		switch keyword {
		case "", "rule", "pool", "default":
			return nil
		case "build":
			return m.addBuild(rest, variables, scopes)
		case "include":
			return m.load(expand(strings.TrimSpace(rest), scopes), scopes, depth+1)
		case "subninja":
			own := scope{}
			defer m.release(own)
			return m.load(expand(strings.TrimSpace(rest), scopes), slices.Insert(slices.Clip(scopes), 0, own), depth+1)
		}
		return m.bind(scopes[0], line, scopes)
	})
}

// bind counts a variable among the names that are kept, until its scope is released.
func (m *manifest) bind(into scope, line string, from []scope) error {
	name, value, _ := strings.Cut(line, "=")
	name = strings.Clone(strings.TrimSpace(name))
	value = expand(strings.TrimLeft(value, " "), from)
	if old, bound := into[name]; bound {
		m.release(scope{name: old})
	}
	into[name] = strings.Clone(value[:min(len(value), maxValue)])
	return m.names.take(len(name) + len(into[name]))
}

func (m *manifest) release(variables scope) {
	for name, value := range variables {
		m.names.items--
		m.names.bytes -= len(name) + len(value)
	}
}

// addBuild reads "outputs | more: rule inputs | more || more |@ validations".
// Its paths may use its own variables.
func (m *manifest) addBuild(statement string, variables []string, scopes []scope) error {
	own, hasVariables := scope{}, strings.Contains(statement, "$")
	defer m.release(own)
	for _, line := range variables {
		if !hasVariables && !strings.HasPrefix(strings.TrimLeft(line, " "), "dyndep") {
			continue
		}
		if err := m.bind(own, line, scopes); err != nil {
			return err
		}
	}
	outputs, inputs, err := m.readBuild(statement, append([]scope{own}, scopes...))
	for _, output := range outputs {
		m.graph[output] = inputs
	}
	if err != nil || own["dyndep"] == "" {
		return err
	}
	file, err := m.intern(own["dyndep"])
	m.dyndeps[file] = append(m.dyndeps[file], outputs)
	return err
}

// addDyndeps reads "build output | more: dyndep | inputs", which adds to the statement that has that output.
func (m *manifest) addDyndeps(file string) error {
	siblings := map[string][]string{}
	for _, outputs := range m.dyndeps[file] {
		for _, output := range outputs {
			siblings[output] = outputs
		}
	}
	return m.statements(file, func(line string, _ []string) error {
		statement, isBuild := strings.CutPrefix(line, "build ")
		if !isBuild {
			return nil
		}
		outputs, inputs, err := m.readBuild(statement, nil)
		if len(outputs) == 0 || siblings[outputs[0]] == nil {
			return err
		}
		inputs = append(slices.Clip(m.graph[outputs[0]]), inputs...)
		for _, output := range slices.Concat(siblings[outputs[0]], outputs[1:]) {
			m.graph[output] = inputs
		}
		delete(siblings, outputs[0]) // as in ninja, a statement is added to once
		return err
	})
}

// readBuild gives the paths of a statement, or none if it has no rule.
func (m *manifest) readBuild(statement string, scopes []scope) (outputs, inputs []string, err error) {
	outputs, inputs = splitBuild(statement)
	if len(inputs) == 0 {
		return nil, nil, nil
	}
	if validations := slices.Index(inputs[1:], "|@"); validations >= 0 {
		inputs = inputs[:1+validations]
	}
	inputs = slices.Clone(inputs[1:])
	for _, words := range [][]string{outputs, inputs} {
		for i, word := range words {
			words[i], err = m.intern(canonical(expand(word, scopes)))
			if err != nil {
				return nil, nil, err
			}
		}
	}
	return outputs, inputs, nil
}

func (m *manifest) intern(name string) (string, error) {
	if err := m.mentions.take(len(name)); err != nil {
		return "", err
	}
	if known, found := m.paths[name]; found {
		return known, nil
	}
	name = strings.Clone(name)
	m.paths[name] = name
	return name, m.names.take(len(name))
}
