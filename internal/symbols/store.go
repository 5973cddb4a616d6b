package symbols

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/runtimes"
)

// StoreFile lies beside a recording of perfrig's.
const StoreFile = rundir.SymbolsFile

const (
	storeFormat  = 1
	maxStoreSize = 1 << 30
)

// store is every answer that was given about a recording.
type store struct {
	Format  int                    `json:"format"`
	Modules []*storedModule        `json:"modules"`
	Sources map[string]*sourceFile `json:"sources"`
	// Interpreted has the stacks that were read from interpreters, by the runtime's name.
	Interpreted map[string]*runtimes.Log `json:"interpreted,omitempty"`
}

type storedModule struct {
	Index   int    `json:"index"`
	Path    string `json:"path"`
	BuildID string `json:"build_id,omitempty"`
	knowledge
}

func storePath(recording string) string {
	if strings.HasPrefix(filepath.Base(recording), rundir.SwitchesFile) {
		return filepath.Join(filepath.Dir(recording), rundir.SwitchSymbolsFile)
	}
	return filepath.Join(filepath.Dir(recording), StoreFile)
}

// Store writes beside a recording what its report needs from this host: the
// function, inlined frames and lines at every address of every stack,
// and the code and sampled source lines of the hot functions, and the source lines of calls.
// Held has other ways to the files that were at a path, which may have been deleted or replaced since.
func Store(ctx context.Context, path string, held map[string][]string, interpreted map[string]*runtimes.Log) error {
	recording, err := perfdata.Open(path)
	if err != nil {
		return err
	}
	defer recording.Close()
	r := newLive(recording)
	defer r.Close()
	r.storing, r.held = true, held
	if err := r.askAll(ctx); err != nil {
		return err
	}
	answers := &store{Format: storeFormat, Sources: r.answeredSources(), Interpreted: interpreted}
	for _, m := range r.modules {
		if m != nil {
			answers.Modules = append(answers.Modules, m.answers())
		}
	}
	for _, log := range interpreted {
		if filepath.Base(path) != rundir.SwitchesFile { // no report shows the text of a wait's line
			keepSources(log)
		}
	}
	return answers.write(path)
}

// askAll looks up all that a report may need, so that the resolver remembers the answers.
func (r *Resolver) askAll(ctx context.Context) error {
	r.WithLines = true
	hot := heatMap{}
	if err := r.Walk(ctx, hot.add); err != nil {
		return err
	}
	hot.askForCode()
	r.askForCalls()
	return nil
}

func (s *store) write(recording string) error {
	// It holds the recording's addresses, which may be the kernel's, so it gets the recording's mode.
	info, err := os.Stat(recording)
	if err != nil {
		return err
	}
	// Two analyses may add to a run at once, so each has a draft of its own.
	draft := storePath(recording) + "." + rand.Text()
	defer os.Remove(draft)
	err = rundir.ReplaceWithMode(draft, info.Mode().Perm(), func(w io.Writer) error {
		writer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
		return errors.Join(json.NewEncoder(writer).Encode(s), writer.Close())
	})
	if err != nil {
		return err
	}
	return os.Rename(draft, storePath(recording))
}

func (r *Resolver) answeredSources() map[string]*sourceFile {
	maps.DeleteFunc(r.sources, func(_ string, file *sourceFile) bool { return len(file.Lines) == 0 })
	return r.sources
}

func (m *module) answers() *storedModule {
	isUnused := func(f *Function) bool { return !f.used }
	kept := &storedModule{m.Index, strings.ToValidUTF8(m.Path, "\uFFFD"), m.BuildID, m.knowledge}
	kept.Functions = slices.AppendSeq(slices.DeleteFunc(m.Functions, isUnused), maps.Values(m.adopted))
	kept.Unnamed = slices.DeleteFunc(m.Unnamed, isUnused)
	sortByOffset(kept.Functions)
	return kept
}

func readStore(path string) (*store, error) {
	text, err := input.ReadFile(path, maxStoreSize)
	if err != nil {
		return nil, err
	}
	s, err := parseStore(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return s, nil
}

func parseStore(text []byte) (*store, error) {
	var s store
	err := json.Unmarshal(text, &s)
	hasNull := func(m *storedModule) bool {
		return m == nil || slices.Contains(m.Functions, nil) || slices.Contains(m.Unnamed, nil)
	}
	if err == nil && slices.ContainsFunc(s.Modules, hasNull) {
		err = errors.New("a module or a function is null")
	}
	for _, log := range s.Interpreted {
		if err == nil && log != nil {
			err = log.Check()
		}
	}
	if err := rundir.CheckFormat(s.Format, storeFormat, err); err != nil {
		return nil, err
	}
	return &s, nil
}

func (s *store) find(m *perfdata.Module) *storedModule {
	for _, kept := range s.Modules {
		if kept.Index == m.Index && kept.BuildID == m.BuildID && kept.Path == strings.ToValidUTF8(m.Path, "\uFFFD") {
			return kept
		}
	}
	return &storedModule{knowledge: knowledge{Problem: "the run kept no symbols for it"}}
}
