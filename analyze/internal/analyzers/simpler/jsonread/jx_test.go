package jsonread

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/go-faster/jx"
)

// graph has the shape of a deps.json, in which the arguments are most of the bytes and are skipped.
func graph(tasks int) []byte {
	const argument = `{"idx": 0, "type": "INPUT", "tensor_id": "13451765318376212391", "dtype": "FLOAT32", ` +
		`"shape": [128, 128], "start_offset": "0", "strides": [128, 1]}`
	text := []byte(`{"tasks": [`)
	for id := range tasks {
		text = fmt.Appendf(text, `{"task_id": %d, "scope": "auto", "args": [%s, %[2]s, %[2]s]},`, id*7919, argument)
	}
	return append(text[:len(text)-1], "]}"...)
}

func idsByOurs(data []byte) (ids []uint64, err error) {
	err = Document(bytes.NewReader(data), func(d *Decoder, _ string) {
		for range d.Elements {
			for key := range d.Members {
				if string(key) == "task_id" {
					ids = append(ids, d.Uint64())
				}
			}
		}
	})
	return ids, err
}

func idsByJX(data []byte) (ids []uint64, err error) {
	field := func(d *jx.Decoder, key []byte) error {
		if string(key) != "task_id" {
			return d.Skip()
		}
		id, err := d.UInt64()
		ids = append(ids, id)
		return err
	}
	err = jx.Decode(bytes.NewReader(data), 4*lookahead).ObjBytes(func(d *jx.Decoder, _ []byte) error {
		return d.Arr(func(d *jx.Decoder) error { return d.ObjBytes(field) })
	})
	return ids, err
}

func TestAgreesWithJXOnAGraphOfManyBuffers(t *testing.T) {
	data := graph(3000)
	got, err := idsByOurs(data)
	want, wantErr := idsByJX(data)
	if err != nil || wantErr != nil || len(got) != 3000 || !slices.Equal(got, want) {
		t.Errorf("got %d ids and %v, want %d and %v", len(got), err, len(want), wantErr)
	}
}

func BenchmarkGraph(b *testing.B) {
	data := graph(20_000)
	for name, read := range map[string]func([]byte) ([]uint64, error){"ours": idsByOurs, "jx": idsByJX} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := read(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
