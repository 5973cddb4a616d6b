package timetrace

import (
	"hash/maphash"
	"path"
	"strings"
	"unsafe"
)

// longName is the length above which a name is not kept but read again when a
// row shows it. Distinct long names are what would fill memory.
const longName = 120

// catalogs are all the names of a build.
type catalogs struct {
	seed   maphash.Seed
	filter filter

	templates, templateSets catalog
	headers                 catalog
	functions, functionSets catalog
	linkFunctions           catalog // the functions again, with their time in the linker
	// externs are what can be declared extern template. Their self time is that of the backend.
	externs catalog
}

// hash avoids maphash.Bytes, which goes through a long name in pieces and takes twice the time.
func (c *catalogs) hash(name []byte) uint64 {
	return maphash.Comparable(c.seed, unsafe.String(unsafe.SliceData(name), len(name)))
}

// namer is one reader's way into the catalogs. It counts the names that it adds.
type namer struct {
	*catalogs
	added, addedBytes int
	// recent keeps the templates that many files share out of a table that is far larger than the caches.
	recent [1 << 14]struct {
		hash     uint64
		template *entry
	}
}

func (c *namer) template(name []byte, at place, isFunction bool) *entry {
	hash := c.hash(name)
	recent := &c.recent[hash%uint64(len(c.recent))]
	if recent.hash == hash && recent.template != nil {
		return recent.template
	}
	recent.hash = hash
	recent.template = c.templates.find(hash, func() *entry {
		e := c.newEntry(name, at)
		e.set = c.named(&c.templateSets, setOf(name), c.filter.template)
		e.wanted = e.set.wanted || c.filter.template.matches(name)
		if isFunction {
			e.extern = c.externOf(name, e.set.name, at)
		}
		return e
	})
	return recent.template
}

func (c *namer) header(spelling []byte) *entry {
	return c.headers.find(c.hash(spelling), func() *entry {
		if cleaned := cleanPath(string(spelling)); cleaned != string(spelling) {
			c.added++
			return c.named(&c.headers, []byte(cleaned), c.filter.header)
		}
		return c.whole(spelling, c.filter.header)
	})
}

func (c *namer) function(symbol []byte, at place) *entry {
	return c.functions.find(c.hash(symbol), func() *entry {
		e := c.newEntry(symbol, at)
		name := demangled(string(symbol), false)
		set := setOf([]byte(name))
		e.set = c.functionSets.find(c.hash(set), func() *entry {
			created := c.whole(set, c.filter.template)
			created.printed = c.hash(asClangPrints(string(set)))
			return created
		})
		e.wanted = e.set.wanted || c.filter.template.matches([]byte(demangled(string(symbol), true)))
		if strings.Contains(e.set.name, anyArguments) {
			printed := asClangPrints(name)
			e.printed = c.hash(printed)
			e.extern = c.externOf(printed, string(asClangPrints(e.set.name)), at)
		}
		return e
	})
}

// named finds an entry that always keeps its name.
func (c *namer) named(in *catalog, name []byte, wanted *pattern) *entry {
	return in.find(c.hash(name), func() *entry { return c.whole(name, wanted) })
}

func (c *namer) whole(name []byte, wanted *pattern) *entry {
	c.added++
	c.addedBytes += len(name)
	return &entry{name: validText(name), wanted: wanted.matches(name)}
}

func (c *namer) newEntry(name []byte, at place) *entry {
	if len(name) > longName {
		c.added++
		return &entry{place: at}
	}
	return c.whole(name, nil)
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\ufffd") }

// cleanPath makes one name of the ways in which a compiler spells a file.
func cleanPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }
