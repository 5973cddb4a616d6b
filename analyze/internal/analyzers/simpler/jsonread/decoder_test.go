package jsonread

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func anyJSON(depth int) *rapid.Generator[any] {
	scalars := []*rapid.Generator[any]{
		rapid.StringOf(rapid.SampledFrom([]rune(`a"\[]{},:é` + "\n"))).AsAny(), rapid.Float64Range(-1e9, 1e9).AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
	}
	if depth > 0 {
		scalars = append(scalars, rapid.SliceOfN(anyJSON(depth-1), 0, 4).AsAny(), rapid.MapOfN(rapid.StringN(0, 4, -1), anyJSON(depth-1), 0, 4).AsAny())
	}
	return rapid.OneOf(scalars...)
}

func members(r io.Reader) (map[string]any, error) {
	found := map[string]any{}
	return found, Document(r, func(d *Decoder, key string) {
		var value any
		d.Small(&value)
		found[key] = value
	})
}

// withoutNulls gives the members that a decoder does not take for absent.
func withoutNulls(object map[string]any) map[string]any {
	maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })
	return object
}

func TestAgreesWithTheStandardLibraryAcrossRefills(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := rapid.MapOfN(rapid.StringN(0, 6, -1), anyJSON(3), 0, 5).Draw(t, "document")
		data, _ := json.MarshalIndent(document, "", strings.Repeat(" ", rapid.IntRange(0, 2).Draw(t, "indent")))
		// Wide gaps move the content over the places where the buffer is refilled.
		data = bytes.Replace(data, []byte("\n"), bytes.Repeat([]byte(" "), rapid.IntRange(0, 5*lookahead).Draw(t, "gap")), 3)
		var want map[string]any
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		got, err := members(iotest.HalfReader(bytes.NewReader(data)))
		if err != nil || !reflect.DeepEqual(got, withoutNulls(want)) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		if _, err := members(bytes.NewReader(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")])); err == nil {
			t.Fatal("a cut document was accepted")
		}
	})
}

func TestSkipsEscapesOverManyBuffers(t *testing.T) {
	for shift := range 7 {
		document := `{"a":["` + strings.Repeat("x", shift) + `"` + strings.Repeat(`,"\"]\\"`, lookahead) + `],"b":1}`
		var keys []string
		err := Document(strings.NewReader(document), func(_ *Decoder, key string) { keys = append(keys, key) })
		if err != nil || strings.Join(keys, "") != "ab" {
			t.Errorf("shift %d: keys %v, %v", shift, keys, err)
		}
	}
}

func TestKeepsAllSixtyFourBits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Uint64().Draw(t, "value")
		plain, signed := strconv.FormatUint(want, 10), strconv.FormatInt(int64(want), 10)
		for _, text := range []string{plain, signed, `"` + plain + `"`, plain + " ", `"0x` + strconv.FormatUint(want, 16) + `"`} {
			var got uint64
			err := Document(strings.NewReader(`{"n": `+text+`}`), func(d *Decoder, _ string) { got = d.Uint64() })
			if err != nil || got != want {
				t.Fatalf("%s gave %d, %v", text, got, err)
			}
		}
	})
}

func TestNamesTheFault(t *testing.T) {
	for document, want := range map[string]string{
		`{"a": [1, 2`:  "cut off",
		`{"a": 1} {}`:  "more follows",
		`[1]`:          "byte 0 is '[', where JSON has an object",
		`{"a" 1}`:      "a colon",
		`{"a": 1 "b"}`: "a comma",
		`{"a": "` + strings.Repeat("x", 5*lookahead) + `"}`: "longer than the limit",
	} {
		if _, err := members(strings.NewReader(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: %v, want %q", document, err, want)
		}
	}
}

func TestTheFirstErrorEndsEveryLoop(t *testing.T) {
	var read []uint64
	err := Document(strings.NewReader(`{"a": [[1, "x", 3], [4]], "b": [[5]]}`), func(d *Decoder, _ string) {
		for range d.Elements {
			for range d.Elements {
				read = append(read, d.Uint64())
			}
			d.Failf("a later complaint")
		}
	})
	if fmt.Sprint(read, err) != `[1 0] in "a": "x" is not a 64-bit integer` {
		t.Error(read, err)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add([]byte(`{"a": [1, {"b": "\"]"}], "c": null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var want map[string]any
		got, err := members(bytes.NewReader(data))
		if json.Unmarshal(data, &want) == nil && want != nil && len(data) < lookahead && (err != nil || len(got) < len(withoutNulls(want))) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}
