package topology

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Cache is one instance of a cache.
type Cache struct {
	Name  string // L1d, L1i, L2, L3
	Level int
	Size  int64 // bytes, or 0 when the firmware does not tell
	CPUs  Set   // those that share it
}

// Caches returns every cache instance that the kernel describes, by name and
// then by first CPU.
func (m *Machine) Caches(fsys fs.FS) []Cache {
	type place struct{ cpu, index int }
	seen := map[place]bool{}
	byName := map[string][]Cache{}
	for _, cpu := range m.Present {
		for index := 0; ; index++ {
			if seen[place{cpu, index}] {
				continue
			}
			cache, ok := readCache(fsys, CPUFile(cpu, fmt.Sprintf("cache/index%d/", index)))
			if !ok {
				break
			}
			cache.CPUs = cache.CPUs.Union(Set{cpu})
			for _, sharer := range cache.CPUs {
				seen[place{sharer, index}] = true
			}
			// Cores of different types may list one shared cache under different indexes.
			same := func(other Cache) bool { return slices.Equal(other.CPUs, cache.CPUs) }
			if !slices.ContainsFunc(byName[cache.Name], same) {
				byName[cache.Name] = append(byName[cache.Name], cache)
			}
		}
	}
	var caches []Cache
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		caches = append(caches, byName[name]...)
	}
	return caches
}

func readCache(fsys fs.FS, dir string) (Cache, bool) {
	level, ok := Number(fsys, dir+"level")
	if !ok {
		return Cache{}, false
	}
	cache := Cache{Name: fmt.Sprintf("L%d", level), Level: int(level)}
	switch Word(fsys, dir+"type") {
	case "Data":
		cache.Name += "d"
	case "Instruction":
		cache.Name += "i"
	}
	kib, _ := strconv.ParseInt(strings.TrimSuffix(Word(fsys, dir+"size"), "K"), 10, 64)
	cache.Size = kib << 10
	var err error
	if cache.CPUs, err = List(fsys, dir+"shared_cpu_list"); err != nil {
		cache.CPUs, _ = ParseMask(Word(fsys, dir+"shared_cpu_map"))
	}
	return cache, true
}
