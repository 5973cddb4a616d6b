// Package elfimage identifies mapped code, alike for recording and for reading.
//
// A path may name another build by the time it is opened, so only the build id
// says whether a file is the one that ran.
package elfimage

import (
	"debug/elf"
	"encoding/binary"
	"io"
)

// BuildID is a file's GNU build id, or nil.
func BuildID(file *elf.File) []byte {
	const mostNotes = 1 << 16
	var parts []io.Reader
	if section := file.Section(".note.gnu.build-id"); section != nil {
		parts = append(parts, section.Open())
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_NOTE {
			parts = append(parts, segment.Open())
		}
	}
	for _, part := range parts {
		notes, _ := io.ReadAll(io.LimitReader(part, mostNotes)) // what was read may hold it
		if id := BuildIDIn(notes); id != nil {
			return id
		}
	}
	return nil
}

// BuildIDIn finds the id among little-endian ELF notes, such as those of /sys/kernel/notes.
func BuildIDIn(notes []byte) []byte {
	const header, gnuBuildID = 12, 3
	padded := func(size uint64) uint64 { return (size + 3) &^ 3 }
	for len(notes) >= header {
		word := func(index int) uint64 { return uint64(binary.LittleEndian.Uint32(notes[4*index:])) }
		start, size := header+padded(word(0)), word(1)
		if start+size > uint64(len(notes)) {
			break
		}
		if word(2) == gnuBuildID && string(notes[header:start]) == "GNU\x00" {
			return notes[start : start+size]
		}
		notes = notes[min(start+padded(size), uint64(len(notes))):]
	}
	return nil
}
