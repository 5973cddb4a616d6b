package stacks

import "encoding/binary"

// FrameID numbers the frames of one table, from 0.
type FrameID int32

// Interned is a frame as a table keeps it. Equal frames have the same pointer.
type Interned struct {
	ID FrameID
	Frame
}

// AppendKey appends bytes that tell a stack from any other of the same table.
func AppendKey(key []byte, stack []*Interned) []byte {
	for _, frame := range stack {
		key = binary.LittleEndian.AppendUint32(key, uint32(frame.ID))
	}
	return key
}

// Table keeps each frame once. An empty one is ready to use.
type Table struct {
	byFrame map[Frame]*Interned
	byID    []*Interned
}

// Intern finds a frame, or adds it.
func (t *Table) Intern(frame Frame) *Interned {
	known := t.byFrame[frame]
	if known == nil {
		if t.byFrame == nil {
			t.byFrame = map[Frame]*Interned{}
		}
		known = &Interned{FrameID(len(t.byID)), frame}
		t.byFrame[frame] = known
		t.byID = append(t.byID, known)
	}
	return known
}
