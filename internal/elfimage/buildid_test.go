package elfimage

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTheBuildIDIsFoundAmongOtherNotes(t *testing.T) {
	const xen = "\x04\x00\x00\x00\x01\x00\x00\x00\x03\x00\x00\x00Xen\x00x\x00\x00\x00"
	const gnu = "\x04\x00\x00\x00\x05\x00\x00\x00\x03\x00\x00\x00GNU\x00abcde"
	for notes, want := range map[string]string{gnu: "abcde", xen + gnu: "abcde", xen: "", gnu[:len(gnu)-1]: "", "": ""} {
		if got := string(BuildIDIn([]byte(notes))); got != want {
			t.Errorf("%q: got %q, want %q", notes, got, want)
		}
	}
}

func note(owner string, kind uint32, content []byte) []byte {
	text, _ := binary.Append(nil, binary.LittleEndian, []uint32{uint32(len(owner)), uint32(len(content)), kind})
	for _, part := range [][]byte{[]byte(owner), content} {
		text = slices.Concat(text, part, make([]byte, -len(part)&3))
	}
	return text
}

func TestTheBuildIDIsFoundAfterAnyOtherNotes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var notes []byte
		for _, content := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "others") {
			notes = append(notes, note(rapid.SampledFrom([]string{"Go\x00", "Linux\x00", "Xen\x00"}).Draw(t, "owner"), 3, content)...)
		}
		id := rapid.SliceOfN(rapid.Byte(), 1, 32).Draw(t, "id")
		if got := BuildIDIn(append(notes, note("GNU\x00", 3, id)...)); !bytes.Equal(got, id) {
			t.Fatalf("got %x", got)
		}
	})
}

func FuzzBuildIDIn(f *testing.F) {
	f.Add(note("GNU\x00", 3, []byte{1, 2, 3}))
	f.Fuzz(func(t *testing.T, notes []byte) {
		if id := BuildIDIn(notes); !bytes.Contains(notes, id) {
			t.Errorf("%x is made up", id)
		}
	})
}
