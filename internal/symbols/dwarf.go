package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"path"
	"slices"
	"sort"
	"sync"

	"github.com/perfrig/perfrig/internal/elfimage"
)

// debugInfo is a file's DWARF. A unit is parsed only when an address falls into
// it. A nil one knows nothing.
type debugInfo struct {
	data  *dwarf.Data
	units ranges[*unit]
	names map[reference]string
	split *splitFiles

	// What dwz has moved to a file of its own. Either may be nil.
	shared        *dwarf.Data
	sharedStrings []byte
}

// reference is an entry in any of the files.
type reference struct {
	data   *dwarf.Data
	offset dwarf.Offset
}

// tree is the entries of a unit.
type tree struct {
	data *dwarf.Data
	root dwarf.Offset
	base *dwarf.Field // the address that a split unit's ranges count from, or nil
}

func (t *tree) rangesOf(entry *dwarf.Entry) [][2]uint64 {
	if listed := entry.AttrField(dwarf.AttrRanges); listed != nil && t.base != nil {
		// Package dwarf takes the base only from a unit's own entry.
		entry = &dwarf.Entry{Offset: entry.Offset, Tag: dwarf.TagCompileUnit, Field: []dwarf.Field{*t.base, *listed}}
	}
	covered, _ := t.data.Ranges(entry)
	return covered
}

type unit struct {
	entry  *dwarf.Entry
	folder string // the compiler's
	calls  func() ranges[*call]
	lines  func() ranges[Line]
}

// call is one inlined copy of a function.
type call struct {
	origin reference
	from   Line
	parent *call // that it was inlined into, if that is inlined too
}

// ranges finds the innermost of address ranges that nest.
type ranges[T any] []span[T]

type span[T any] struct {
	low, high uint64
	value     T
	outer     int // the index of the span around it, or -1
}

// add drops what the linker discarded, which it leaves at address 0 or 1.
func (r *ranges[T]) add(low, high uint64, value T) {
	if low > 1 && high > low {
		*r = append(*r, span[T]{low: low, high: high, value: value})
	}
}

// index takes the later of equal spans for the inner one.
func (r ranges[T]) index() ranges[T] {
	slices.SortStableFunc(r, func(a, b span[T]) int {
		return cmp.Or(cmp.Compare(a.low, b.low), cmp.Compare(b.high, a.high))
	})
	for i := range r {
		r[i].outer = r.around(i-1, r[i].low)
	}
	return r
}

func (r ranges[T]) around(from int, address uint64) int {
	for from >= 0 && r[from].high <= address {
		from = r[from].outer
	}
	return from
}

func (r ranges[T]) at(address uint64) (value T) {
	if i := r.around(sort.Search(len(r), func(i int) bool { return r[i].low > address })-1, address); i >= 0 {
		return r[i].value
	}
	return value
}

// openDWARF does not call File.DWARF, which also unpacks the large tables of variables.
// It gives nil for a file without DWARF.
func openDWARF(section func(name string) []byte) *dwarf.Data {
	data, err := dwarf.New(section("abbrev"), nil, nil, section("info"),
		section("line"), nil, section("ranges"), section("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if data.AddSection(".debug_"+name, section(name)) != nil {
			return nil
		}
	}
	return data
}

// sectionsOf reads each section once.
func sectionsOf(file *elf.File) func(name string) []byte {
	read := map[string][]byte{}
	return func(name string) []byte {
		if read[name] == nil {
			read[name] = elfimage.SectionData(file, ".debug_"+name)
		}
		return read[name]
	}
}

// loadDebugInfo takes nil for a shared file that there is not.
func loadDebugInfo(file, shared *elf.File, split *splitFiles) *debugInfo {
	section := sectionsOf(file)
	data := openDWARF(section)
	if data == nil {
		return nil
	}
	split.info, split.addr, split.ranges = section("info"), section("addr"), section("ranges")
	info := &debugInfo{data: data, names: map[reference]string{}, split: split}
	if shared != nil {
		section := sectionsOf(shared)
		info.shared, info.sharedStrings = openDWARF(section), section("str")
	}
	for entries := data.Reader(); ; entries.SkipChildren() {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			break
		}
		covered, _ := data.Ranges(entry)
		u := &unit{entry: entry, folder: info.text(entry, dwarf.AttrCompDir)}
		u.calls = sync.OnceValue(func() ranges[*call] { return info.readCalls(u) })
		u.lines = sync.OnceValue(func() ranges[Line] { return info.readLines(u) })
		for _, r := range covered {
			info.units.add(r[0], r[1], u)
		}
	}
	info.units.index()
	return info
}

// unitAt gives nil where the address is in no unit.
func (d *debugInfo) unitAt(address uint64) *unit {
	if d == nil {
		return nil
	}
	return d.units.at(address)
}

func (d *debugInfo) callAt(address uint64) *call {
	if u := d.unitAt(address); u != nil {
		return u.calls().at(address)
	}
	return nil
}

func (d *debugInfo) lineAt(address uint64) Line {
	if u := d.unitAt(address); u != nil {
		return u.lines().at(address)
	}
	return Line{}
}

func (d *debugInfo) readCalls(u *unit) ranges[*call] {
	var files []*dwarf.LineFile
	if lines, _ := d.data.LineReader(u.entry); lines != nil {
		files = lines.Files()
	}
	var calls ranges[*call]
	var open []*call // for each entry whose children are being read, the call that they lie in
	t := cmp.Or(d.split.treeOf(u.entry), &tree{data: d.data, root: u.entry.Offset})
	entries := t.data.Reader()
	entries.Seek(t.root)
	for {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			break
		}
		var within *call
		if len(open) > 0 && entry.Tag != dwarf.TagSubprogram {
			within = open[len(open)-1]
		}
		if entry.Tag == dwarf.TagInlinedSubroutine {
			within = u.newCall(entry, within, files)
			within.origin = d.follow(t.data, entry, dwarf.AttrAbstractOrigin)
			for _, r := range t.rangesOf(entry) {
				calls.add(r[0], r[1], within)
			}
		}
		if entry.Children {
			open = append(open, within)
		} else if entry.Tag == 0 && len(open) > 0 {
			open = open[:len(open)-1]
		}
		if len(open) == 0 {
			break
		}
	}
	return calls.index()
}

func (u *unit) newCall(entry *dwarf.Entry, parent *call, files []*dwarf.LineFile) *call {
	c := &call{parent: parent}
	file, known := entry.Val(dwarf.AttrCallFile).(int64)
	number, _ := entry.Val(dwarf.AttrCallLine).(int64)
	if known && uint64(file) < uint64(len(files)) && files[file] != nil {
		c.from = Line{u.pathOf(files[file]), int(number)}
	}
	return c
}

// pathOf completes a name, which DWARF 5 leaves relative to the compiler's folder.
func (u *unit) pathOf(file *dwarf.LineFile) string {
	if path.IsAbs(u.folder) && !path.IsAbs(file.Name) {
		return path.Join(u.folder, file.Name)
	}
	return path.Clean(file.Name)
}

func (d *debugInfo) readLines(u *unit) ranges[Line] {
	reader, _ := d.data.LineReader(u.entry)
	if reader == nil {
		return nil
	}
	var lines ranges[Line]
	paths := map[*dwarf.LineFile]string{}
	discarded := false
	var row dwarf.LineEntry
	for before := (dwarf.LineEntry{EndSequence: true}); reader.Next(&row) == nil; before = row {
		if before.EndSequence {
			discarded = row.Address <= 1
		} else if !discarded && before.File != nil && before.Line > 0 {
			if paths[before.File] == "" {
				paths[before.File] = u.pathOf(before.File)
			}
			lines.add(before.Address, row.Address, Line{paths[before.File], before.Line})
		}
	}
	return lines.index()
}
