package elfimage

import "testing"

func TestTheBuildIDIsFoundAmongOtherNotes(t *testing.T) {
	const xen = "\x04\x00\x00\x00\x01\x00\x00\x00\x03\x00\x00\x00Xen\x00x\x00\x00\x00"
	const gnu = "\x04\x00\x00\x00\x05\x00\x00\x00\x03\x00\x00\x00GNU\x00abcde"
	for notes, want := range map[string]string{gnu: "abcde", xen + gnu: "abcde", xen: "", gnu[:len(gnu)-1]: "", "": ""} {
		if got := string(BuildIDIn([]byte(notes))); got != want {
			t.Errorf("%q: got %q, want %q", notes, got, want)
		}
	}
}
