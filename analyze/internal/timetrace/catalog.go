package timetrace

import (
	"hash/maphash"
	"path"
	"strings"
	"sync"
	"sync/atomic"
)

// longName is the length above which a name is not kept but read again when a
// row shows it. Distinct long names are what would fill memory.
const longName = 120

// filesKept is how many of the files behind an entry are remembered.
const filesKept = 3

// entry is a template, a header, a function or a set, with its sums in nanoseconds.
type entry struct {
	name  string // empty while the name is only at place
	place place
	hash  uint64
	id    int32  // dense within its catalog, in no fixed order
	set   *entry // of a template or function
	// These hold from the entry's creation.
	wanted     bool // it passes the filter
	isFunction bool // a function template, rather than a class
	isLocal    bool // it names a lambda or an anonymous type, so no other file shares it

	count, outermost, direct int64
	inclusive, self          int64
	files                    int32
	least                    int64 // the inclusive time in its cheapest file
	costliest                [filesKept]cost

	open    bool  // the unit being added has it
	pending int64 // and this is its inclusive time there
}

// place is where in an unpacked trace an event with the name is.
type place struct {
	offset       int64
	file, length int32
}

// cost is an entry's inclusive time in one file.
type cost struct {
	time int64
	file int32
}

// closeUnit books the pending time as that of one more file.
func (e *entry) closeUnit(file int32) {
	latest := cost{e.pending, file}
	if e.files == 0 || latest.time < e.least {
		e.least = latest.time
	}
	for i := range e.costliest {
		held := e.costliest[i]
		if i >= int(e.files) || latest.time > held.time || latest.time == held.time && latest.file < held.file {
			e.costliest[i], latest = latest, held
		}
	}
	e.inclusive += e.pending
	e.files++
	e.open, e.pending = false, 0
}

// saving is the most that doing the work in just one file could save.
func (e *entry) saving() int64 { return e.inclusive - e.least }

// catalog finds entries by a 64-bit hash of their names, from many goroutines.
// Among ten million names, two share a hash in one build of 370,000.
type catalog struct {
	count  atomic.Int32
	shards [64]struct {
		sync.Mutex
		entries map[uint64]*entry
		_       [48]byte // a cache line each
	}
}

// find returns the entry with that hash. If there is none it asks create, which
// may return an entry of this catalog to give it a second hash.
func (c *catalog) find(hash uint64, create func() *entry) *entry {
	shard := &c.shards[hash%uint64(len(c.shards))]
	shard.Lock()
	found := shard.entries[hash]
	shard.Unlock()
	if found != nil {
		return found
	}
	created := create()
	shard.Lock()
	defer shard.Unlock()
	if found = shard.entries[hash]; found != nil {
		return found
	}
	if shard.entries == nil {
		shard.entries = map[uint64]*entry{}
	}
	if created.id == 0 {
		created.id, created.hash = c.count.Add(1), hash
	}
	shard.entries[hash] = created
	return created
}

// byID lists the entries by id, with nil at 0.
func (c *catalog) byID() []*entry {
	list := make([]*entry, c.count.Load()+1)
	for i := range c.shards {
		for _, e := range c.shards[i].entries {
			list[e.id] = e
		}
	}
	return list
}

// used lists the entries that some counted trace has, in no fixed order.
func (c *catalog) used() []*entry {
	return keep(c.byID(), func(e *entry) bool { return e != nil && e.count > 0 })
}

func keep[T any](list []T, test func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// catalogs are all the names of a build.
type catalogs struct {
	seed   maphash.Seed
	filter filter

	templates, templateSets catalog
	headers                 catalog
	functions, functionSets catalog
}

func (c *catalogs) template(name []byte, at place, isFunction bool) *entry {
	return c.templates.find(maphash.Bytes(c.seed, name), func() *entry {
		e := newEntry(name, at)
		e.set = c.named(&c.templateSets, setOf(name), c.filter.template)
		e.wanted = e.set.wanted || c.filter.template.matches(name)
		e.isFunction, e.isLocal = isFunction, namesLocalType(name)
		return e
	})
}

func (c *catalogs) header(spelling []byte) *entry {
	return c.headers.find(maphash.Bytes(c.seed, spelling), func() *entry {
		cleaned := cleanPath(string(spelling))
		if cleaned != string(spelling) {
			return c.named(&c.headers, []byte(cleaned), c.filter.header)
		}
		return &entry{name: validText(spelling), wanted: c.filter.header.matches(spelling)}
	})
}

func (c *catalogs) function(symbol []byte, at place) *entry {
	return c.functions.find(maphash.Bytes(c.seed, symbol), func() *entry {
		e := newEntry(symbol, at)
		e.set = c.named(&c.functionSets, setOf([]byte(functionName(string(symbol)))), c.filter.template)
		e.wanted = e.set.wanted || c.filter.template.matches([]byte(signature(string(symbol))))
		return e
	})
}

// named finds an entry that always keeps its name.
func (c *catalogs) named(in *catalog, name []byte, wanted *pattern) *entry {
	return in.find(maphash.Bytes(c.seed, name), func() *entry {
		return &entry{name: validText(name), wanted: wanted.matches(name)}
	})
}

func newEntry(name []byte, at place) *entry {
	if len(name) > longName {
		return &entry{place: at}
	}
	return &entry{name: validText(name)}
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\ufffd") }

// cleanPath makes one name of the ways in which a compiler spells a file.
func cleanPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }
