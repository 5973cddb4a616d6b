package symbols

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/perfdata"
)

// StoreFile lies beside a recording of perfrig's.
const StoreFile = "symbols.json.gz"

const (
	storeFormat  = 1
	maxStoreSize = 1 << 30
	// The code of the hottest functions is kept, up to this many and this size in all.
	keptFunctions, keptBytes = 100, 2 << 20
)

// store is every answer that was given about a recording.
type store struct {
	Format  int                    `json:"format"`
	Modules []*storedModule        `json:"modules"`
	Sources map[string]*sourceFile `json:"sources"`
}

type storedModule struct {
	Index     int                 `json:"index"`
	Path      string              `json:"path"`
	BuildID   string              `json:"build_id,omitempty"`
	Arch      string              `json:"arch,omitempty"`
	Problem   string              `json:"problem,omitempty"`
	Functions []*Function         `json:"functions"`
	Inlined   map[uint64][]string `json:"inlined,omitempty"`
	Lines     map[uint64]Line     `json:"lines,omitempty"`
	Code      map[uint64][]byte   `json:"code,omitempty"`
}

func storePath(recording string) string { return filepath.Join(filepath.Dir(recording), StoreFile) }

// Store writes beside a recording what its report needs from this host: the
// function and inlined frames at every address, the line at every sampled one,
// and the code and sampled source lines of the hot functions.
func Store(ctx context.Context, path string) error {
	recording, err := perfdata.Open(path)
	if err != nil {
		return err
	}
	defer recording.Close()
	r := newLive(recording)
	defer r.Close()
	r.owners = map[*perfdata.Module]int32{}
	a := asker{Resolver: r, asked: map[place]*Function{}, heat: map[*Function]*heat{}}
	if err := recording.Samples(ctx, a.add); err != nil {
		return err
	}
	a.askForHotCode()

	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	if err := errors.Join(json.NewEncoder(writer).Encode(r.answers()), writer.Close()); err != nil {
		return err
	}
	return os.WriteFile(storePath(path), packed.Bytes(), 0o666)
}

// asker puts the questions that a report will put, so that the resolver remembers the answers.
type asker struct {
	*Resolver
	asked map[place]*Function
	heat  map[*Function]*heat
}

type place struct {
	module *perfdata.Module
	offset uint64
}

type heat struct {
	hits    int
	offsets map[uint64]bool
}

func (a *asker) add(s *perfdata.Sample) {
	a.ask(s, s.IP, true)
	for i, address := range s.Chain {
		if i > 0 && i != s.KernelFrames {
			address--
		}
		a.ask(s, address, false)
	}
	for _, branch := range s.Branches {
		a.ask(s, branch.From, true)
		a.ask(s, branch.To, true)
	}
}

// ask takes ran for an address that the CPU was seen at, rather than one it was to return to.
func (a *asker) ask(s *perfdata.Sample, address uint64, ran bool) {
	mapping := s.Locate(address)
	if mapping == nil {
		return
	}
	at := place{mapping.Module, mapping.OffsetOf(address)}
	f, known := a.asked[at]
	if !known {
		a.owners[mapping.Module] = s.Thread.PID
		if f = a.Function(mapping, address); f != nil {
			f.Inlined(at.offset)
		}
		a.asked[at] = f
	}
	if f != nil && ran {
		if a.heat[f] == nil {
			a.heat[f] = &heat{offsets: map[uint64]bool{}}
		}
		a.heat[f].hits++
		a.heat[f].offsets[at.offset] = true
	}
}

func (a *asker) askForHotCode() {
	hottest := slices.SortedFunc(maps.Keys(a.heat), func(f, g *Function) int {
		return cmp.Or(a.heat[g].hits-a.heat[f].hits, f.module.Index-g.module.Index, cmp.Compare(f.Offset, g.Offset))
	})
	count, size := 0, 0
	for _, f := range hottest {
		keep := count < keptFunctions && size < keptBytes && f.Code() != nil
		if keep {
			count, size = count+1, size+len(f.Code())
			for _, instruction := range f.Instructions() {
				f.Line(instruction.Offset)
			}
		}
		for offset := range a.heat[f].offsets {
			line := f.Line(offset)
			for number := line.Number - Context; keep && line.Number > 0 && number <= line.Number+Context; number++ {
				a.Source(f, Line{line.File, number})
			}
		}
	}
}

func (r *Resolver) answers() *store {
	maps.DeleteFunc(r.sources, func(_ string, file *sourceFile) bool { return len(file.Lines) == 0 })
	s := &store{Format: storeFormat, Sources: r.sources}
	for _, m := range r.modules {
		if m != nil {
			s.Modules = append(s.Modules, &storedModule{
				Index: m.Index, Path: strings.ToValidUTF8(m.Path, "\uFFFD"), BuildID: m.BuildID, Arch: m.arch, Problem: m.problem,
				Functions: slices.DeleteFunc(m.functions, func(f *Function) bool { return !f.used }),
				Inlined:   m.inlined, Lines: m.lines, Code: m.code,
			})
		}
	}
	return s
}

func readStore(path string) (*store, error) {
	text, err := input.ReadFile(path, maxStoreSize)
	if err != nil {
		return nil, err
	}
	var s store
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	damaged := func(m *storedModule) bool { return m == nil || slices.Contains(m.Functions, nil) }
	if s.Format != storeFormat || slices.ContainsFunc(s.Modules, damaged) {
		return nil, errors.New("it is damaged, or from a newer perfrig")
	}
	return &s, nil
}

func (s *store) fill(m *module) {
	m.problem, m.image = "the run kept no symbols for it", nil
	for _, kept := range s.Modules {
		if kept.Index == m.Index && kept.BuildID == m.BuildID && kept.Path == strings.ToValidUTF8(m.Path, "\uFFFD") {
			m.functions, m.problem, m.arch = kept.Functions, kept.Problem, kept.Arch
			m.inlined, m.lines, m.code = kept.Inlined, kept.Lines, kept.Code
			return
		}
	}
}
