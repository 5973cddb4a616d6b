package symbols

import (
	"cmp"
	"context"
	"debug/elf"
	"maps"
	"os"
	"slices"

	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/symbols/debuginfod"
)

// detail is how much is known of a module.
type detail int

const (
	nothing detail = iota
	someNames
	allNames
	namesAndLines
)

func detailOf(functions int, problem string, hasLines bool) detail {
	switch {
	case functions == 0:
		return nothing
	case problem != "":
		return someNames
	case !hasLines:
		return allNames
	}
	return namesAndLines
}

func (kept *storedModule) detail() detail {
	return detailOf(len(kept.Functions)+len(kept.Unnamed), kept.Problem, len(kept.Lines) > 0)
}

// restore gives a module what the run has kept, or what can be found now if that is more.
func (r *Resolver) restore(m *module) {
	kept := r.stored.find(m.Module)
	if r.mayKnowMore(m, kept) {
		if err := r.load(m); err != nil {
			m.Problem = err.Error()
		}
		if m.image == nil && m.Kind == perfdata.File {
			r.loadFromDebugFile(m, kept)
		}
		hasLines := m.image != nil && m.image.has(".debug_info")
		found := detailOf(len(m.Functions), m.Problem, hasLines)
		// With as much as was kept, the file still gives the code of every function.
		hasCode := m.BuildID != "" && m.image != nil && m.image.hasCode()
		isAsGood := hasCode && found == kept.detail() && found > someNames
		m.improved = found > kept.detail() && (m.BuildID != "" || m.agreesWith(kept))
		if m.improved || isAsGood {
			m.inherit(kept)
			return
		}
		if m.image != nil {
			m.image.close()
		}
	}
	m.image, m.knowledge = nil, kept.knowledge
}

// mayKnowMore is false for a run that is simply read, which then opens none of this host's files.
func (r *Resolver) mayKnowMore(m *module, kept *storedModule) bool {
	if len(r.folders)+len(r.files) > 0 {
		return true
	}
	if m.Kind != perfdata.File || m.BuildID == "" || kept.detail() == namesAndLines {
		return false
	}
	_, notInstalled := statRegular(byBuildID(debugRoot, m.BuildID) + ".debug")
	return r.servers != nil || notInstalled == nil && kept.detail() < allNames
}

// loadFromDebugFile does without the binary. A debug file does not tell where the code lay in that, but the run does.
func (r *Resolver) loadFromDebugFile(m *module, kept *storedModule) {
	known := slices.Concat(kept.Unnamed, kept.Functions)
	if m.BuildID == "" || len(known) == 0 {
		return
	}
	file, path := firstELF(r.debugPaths(m.BuildID), func(path string, file *elf.File) bool {
		return ofBuild(m.BuildID)(path, file) && file.Section(".symtab") != nil
	})
	if file == nil {
		file, path, m.fetchFault = r.fetch(m.BuildID, debuginfod.DebugInfo)
	}
	if file != nil {
		m.image = r.newImage(file, path, r.recording.Modified)
		m.image.anchor = known[0]
		m.Functions, m.Arch, m.Problem = m.image.functions(), m.image.arch(), ""
	}
}

// agreesWith checks a file that is taken on trust against the functions that the run saw.
func (m *module) agreesWith(kept *storedModule) bool {
	return !slices.ContainsFunc(slices.Concat(kept.Functions, kept.Unnamed), func(seen *Function) bool {
		f := find(m.Functions, seen.Offset)
		return f != nil && f.Offset != seen.Offset
	})
}

// inherit takes over from the run what the files lack.
func (m *module) inherit(kept *storedModule) {
	lacking := slices.DeleteFunc(slices.Clone(kept.Functions), func(f *Function) bool {
		return find(m.Functions, f.Offset) != nil
	})
	m.Functions, m.Unnamed = append(m.Functions, lacking...), kept.Unnamed
	sortByOffset(m.Functions)
	for _, seen := range slices.Concat(kept.Functions, kept.Unnamed) {
		f := cmp.Or(find(m.Functions, seen.Offset), seen)
		if code := kept.Code[seen.Offset]; f.Offset == seen.Offset && uint64(len(code)) == f.Size {
			m.Code[f.Offset] = code
		}
	}
}

// keepFindings adds to the run the names that a walk has found. That takes another walk, since this one
// may have asked for less. If it fails, as in a folder that is read only, they are looked for again next time.
func (r *Resolver) keepFindings(ctx context.Context) {
	isNews := func(m *module) bool { return m != nil && (m.improved || len(m.adopted) > 0) }
	if r.stored == nil || r.keeping || !slices.ContainsFunc(r.modules, isNews) {
		return
	}
	// Another user's run would pass to this one, and its owner might be unable to read it.
	if info, err := os.Stat(storePath(r.recording.Path)); err != nil || !isOwn(info) {
		return
	}
	recording, err := perfdata.Open(r.recording.Path)
	if err != nil {
		return
	}
	defer recording.Close()
	again, err := New(recording, r.extra)
	if err != nil || again.stored == nil {
		return
	}
	defer again.Close()
	again.keeping = true
	all, err := readStore(storePath(recording.Path)) // a copy that the walk does not change
	if err != nil || again.askAll(ctx) != nil {
		return
	}
	for _, m := range again.modules {
		if isNews(m) {
			isOutdated := func(kept *storedModule) bool { return kept.Index == m.Index }
			all.Modules = append(slices.DeleteFunc(all.Modules, isOutdated), m.answers())
		}
	}
	sources := again.answeredSources()
	for path, old := range all.Sources {
		if sources[path] == nil || old == nil || old.Lines == nil {
			sources[path] = cmp.Or(sources[path], old)
		} else {
			maps.Copy(sources[path].Lines, old.Lines)
		}
	}
	all.Sources = sources
	_ = all.write(recording.Path)
}
