package timetrace

import (
	"sync"
	"sync/atomic"
)

// catalog finds entries by a 64-bit hash of their names, from many goroutines.
// Among ten million names, two share a hash in one build of 370,000.
//
// It is a table with linear probing. The traces stream through the caches, so each step of a
// lookup is a miss, and a Go map takes four where this takes one. Only adding takes the lock.
type catalog struct {
	slots atomic.Pointer[[]slot] // a power of two of them, at most half in use
	_     [56]byte               // adding does not take the above from the caches of other cores

	mutex   sync.Mutex
	filled  int
	entries []*entry // by id
}

type slot struct {
	hash  uint64 // written before entry, and read after it
	entry atomic.Pointer[entry]
}

// lookUp gives the entry that has the hash, or else nil and the free slot where it belongs.
func lookUp(slots []slot, hash uint64) (*entry, *slot) {
	for i := hash; ; i++ {
		slot := &slots[i&uint64(len(slots)-1)]
		if found := slot.entry.Load(); found == nil || slot.hash == hash {
			return found, slot
		}
	}
}

func (s *slot) fill(hash uint64, e *entry) {
	s.hash = hash
	s.entry.Store(e)
}

// find returns the entry with that hash. If there is none it asks create, which
// may return an entry of this catalog to give it a second hash.
func (c *catalog) find(hash uint64, create func() *entry) *entry {
	if slots := c.slots.Load(); slots != nil {
		if found, _ := lookUp(*slots, hash); found != nil {
			return found
		}
	}
	created := create()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found, slot := lookUp(c.withRoom(), hash)
	if found != nil {
		return found
	}
	if created.hash == 0 {
		created.id, created.hash = int32(len(c.entries)), hash
		c.entries = append(c.entries, created)
	}
	slot.fill(hash, created)
	c.filled++
	return created
}

// withRoom gives the slots, which it doubles when they are half full.
func (c *catalog) withRoom() []slot {
	var old []slot
	if c.filled > 0 {
		old = *c.slots.Load()
	}
	if 2*c.filled < len(old) {
		return old
	}
	slots := make([]slot, max(1024, 2*len(old)))
	clear(slots) // a new page that is read before it is written faults twice
	for i := range old {
		if moved := old[i].entry.Load(); moved != nil {
			_, slot := lookUp(slots, old[i].hash)
			slot.fill(old[i].hash, moved)
		}
	}
	c.slots.Store(&slots)
	return slots
}

// usage is what the counted traces hold of a catalog.
type usage struct {
	wanted          []*entry // those that pass the filter, in no fixed order
	distinct, spans int64
}

func (c *catalog) usage() usage {
	u := usage{wanted: make([]*entry, 0, len(c.entries))}
	for _, e := range c.entries {
		if e.count == 0 {
			continue
		}
		u.distinct++
		u.spans += e.count
		if e.wanted {
			u.wanted = append(u.wanted, e)
		}
	}
	return u
}
