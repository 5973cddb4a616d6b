package dump

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func entry(id int, stage, dtype, shape string, offset, size int) string {
	role := map[string]string{"before_dispatch": "input", "after_completion": "output"}[stage]
	return fmt.Sprintf(`{"task_id": "0x%x", "role": %q, "stage": %q, "dtype": %q, "shape": %s, "bin_offset": %d, "bin_size": %d}`, id, role, stage, dtype, shape, offset, size)
}

func manifestOf(entries ...string) string {
	return `{"bin_file": "args.bin", "args": [` + strings.Join(entries, ",") + `]}`
}

// dumpOf writes a dump, and reads it with its statistics.
func dumpOf(dir, manifest, payloadName string, payload []byte) (*dump, error) {
	execution := &analyzer.Execution{}
	for i, name := range []string{"args_dump.json", payloadName} {
		execution.All = append(execution.All, &analyzer.File{Path: filepath.Join(dir, name), Name: name})
		if err := os.WriteFile(filepath.Join(dir, name), [][]byte{[]byte(manifest), payload}[i], 0o600); err != nil {
			return nil, err
		}
	}
	d, err := load(outputs.Locate(execution, execution.All[0]), nil)
	if err != nil {
		return nil, err
	}
	_, err = d.describe(context.Background(), analyzer.Options{})
	return d, err
}

func mustDump(t *testing.T, manifest, payloadName string, payload []byte) *dump {
	t.Helper()
	d, err := dumpOf(t.TempDir(), manifest, payloadName, payload)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.payloads.close)
	return d
}

func TestSmallFloatsFollowTheirStandards(t *testing.T) {
	for _, test := range []struct {
		dtype string
		bits  uint16
		want  string
	}{
		{"FLOAT16", 0x3c00, "1"}, {"FLOAT16", 0xfbff, "-65504"}, {"FLOAT16", 1, "5.9604645e-08"}, {"FLOAT16", 0xfc00, "-inf"}, {"FLOAT16", 0x7e00, "nan"},
		{"BFLOAT16", 0xc049, "-3.140625"}, {"FP8E4M3FN", 0x7e, "448"}, {"FP8E4M3FN", 0x81, "-0.001953125"}, {"FP8E4M3FN", 0xff, "nan"},
		{"FP8E8M0", 128, "2"}, {"FP4E2M1", 0x2a, "0x2a"},
	} {
		if got := dtypeOf(test.dtype).text(binary.LittleEndian.AppendUint16(nil, test.bits)); got != test.want {
			t.Errorf("%s %#x is %s, want %s", test.dtype, test.bits, got, test.want)
		}
	}
}

func TestExtremesOfLargeIntegersAreExact(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		near := rapid.SampledFrom([]int64{1 << 60, -1 << 60, 1 << 53, 1e18}).Draw(t, "near")
		values := rapid.SliceOfN(rapid.Int64Range(near-3, near+3), 1, 6).Draw(t, "values")
		payload, _ := binary.Append(nil, binary.LittleEndian, values)
		d, err := dumpOf(dir, manifestOf(entry(0, "before_dispatch", "int64", fmt.Sprint([]int{len(values)}), 0, len(payload))), "args.bin", payload)
		if err != nil {
			t.Fatal(err)
		}
		defer d.payloads.close()
		row := d.Args[0].row()
		for name, want := range map[string]int64{"min": slices.Min(values), "max": slices.Max(values)} {
			if row[name] != fmt.Sprint(want) && (row[name] != float64(want) || math.Abs(float64(want)) >= exactBelow) {
				t.Fatalf("%s is %v, want %d", name, row[name], want)
			}
		}
	})
}

func TestPayloadIsNeverTakenForCompressedText(t *testing.T) {
	packer, _ := zstd.NewWriter(nil)
	defer packer.Close()
	for _, payload := range [][]byte{{0x1f, 0x8b, 8, 0}, {0xff, 0xfe, 1, 0}} {
		var framed bytes.Buffer
		w := lz4.NewWriter(&framed)
		_, err := w.Write(payload)
		testenv.Must(t, errors.Join(err, w.Close()))
		for name, stored := range map[string][]byte{
			"args.bin": payload, "args.bin.zst": packer.EncodeAll(payload, nil), "args.bin.lz4": framed.Bytes(),
			"args.bin.lz4.zst": packer.EncodeAll(framed.Bytes(), nil),
		} {
			d := mustDump(t, manifestOf(entry(0, "before_dispatch", "UINT8", "[4]", 0, 4)), name, stored)
			if got := d.Args[0].sum; got != float64(int(payload[0])+int(payload[1])+int(payload[2])) {
				t.Errorf("%s of %v: sum %v", name, payload, got)
			}
		}
	}
}

func TestPartialPayloadsAreNamed(t *testing.T) {
	d := mustDump(t, manifestOf(entry(0, "before_dispatch", "INT8", "[4]", 0, 2), entry(1, "before_dispatch", "INT8", "[4]", 1, 4)), "args.bin", []byte{3, 5})
	s := d.result(0)
	if rows := s.Tables[0].Rows; rows[0]["payload"] != "truncated" || rows[0]["mean"] != 4.0 || rows[1]["payload"] != "lost" || rows[1]["mean"] != nil || len(s.Findings) != 2 {
		t.Errorf("%v, %v", rows, s.Findings)
	}
}

func TestNpyIsWhatNumPyWrites(t *testing.T) {
	// numpy.save of array([[1.0, -2.0]], "float32")
	const header = "\x93NUMPY\x01\x00\x76\x00{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }"
	want := header + strings.Repeat(" ", 127-len(header)) + "\n\x00\x00\x80\x3f\x00\x00\x00\xc0"
	file, err := mustDump(t, manifestOf(entry(0, "before_dispatch", "BFLOAT16", "[1, 2]", 0, 4)), "args.bin", []byte{0x80, 0x3f, 0, 0xc0}).export("npy")
	var got bytes.Buffer
	if err != nil || file.Write(&got) != nil || got.String() != want {
		t.Errorf("got %q, %v", got.String(), err)
	}
}

func TestFindsTheFirstDifferenceAndItsOrigin(t *testing.T) {
	// Task 0 reads what task 1 wrote.
	manifest := manifestOf(entry(0, "before_dispatch", "INT8", "[2, 2]", 4, 4), entry(1, "before_dispatch", "INT8", "[4]", 0, 4), entry(1, "after_completion", "INT8", "[2, 2]", 4, 4))
	a, b := mustDump(t, manifest, "args.bin", []byte{1, 1, 1, 1, 5, 6, 7, 8}), mustDump(t, manifest, "args.bin", []byte{1, 1, 1, 1, 5, 6, 9, 1})
	s, err := compare(a, b)
	if err != nil || len(s.Findings) != 2 || !strings.Contains(s.Findings[0].Message, "in0 of t0") || !strings.Contains(s.Findings[1].Message, "input of t1") ||
		s.Findings[0].Evidence != "[1, 0] is 7 against 9; 2 of 4 elements differ, by up to 7" {
		t.Errorf("%v, %v", s.Findings, err)
	}
}

func TestComparisonClaimsOnlyWhatItSaw(t *testing.T) {
	codes := func(a, b *dump) (codes []string) {
		c, err := compare(a, b)
		if err != nil {
			t.Fatal(err)
		}
		for _, finding := range c.Findings {
			codes = append(codes, finding.Code)
		}
		return codes
	}
	holding := func(size int) *dump {
		return mustDump(t, manifestOf(entry(0, "before_dispatch", "INT8", "[4]", 0, size)), "args.bin", []byte{1, 2, 3, 4})
	}
	if got := codes(holding(4), holding(2)); !slices.Contains(got, "tensors_partly_compared") {
		t.Errorf("a truncated tensor gives %v", got)
	}

	// Everything differs, but a filter hides the input of task 1.
	manifest := manifestOf(entry(0, "before_dispatch", "INT8", "[1]", 0, 1), entry(1, "after_completion", "INT8", "[1]", 0, 1), entry(1, "before_dispatch", "INT8", "[1]", 0, 1))
	a, b := mustDump(t, manifest, "args.bin", []byte{1}), mustDump(t, manifest, "args.bin", []byte{2})
	a.chosen, b.chosen = a.chosen[:2], b.chosen[:2]
	if got := codes(a, b); !slices.Equal(got, []string{"first_tensor_difference"}) {
		t.Errorf("filtered dumps give %v", got)
	}
}

func FuzzDump(f *testing.F) {
	f.Add(manifestOf(entry(0, "before_dispatch", "FLOAT16", "[2, 1]", 0, 4), `{"task_id": 1, "kind": "scalar", "value": null}`), []byte{0, 0x7c, 1, 2})
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, manifest string, payload []byte) {
		d, err := dumpOf(dir, manifest, "args.bin", payload)
		if err != nil {
			return
		}
		defer d.payloads.close()
		for _, format := range exportFormats {
			if file, err := d.export(format); err == nil && file.Write(io.Discard) != nil {
				t.Errorf("%s was offered, and cannot be written", format)
			}
		}
	})
}

func TestADumpOfNothingButZerosIsWarnedOf(t *testing.T) {
	manifest := manifestOf(entry(1, "before_dispatch", "UINT8", "[2]", 0, 2), entry(2, "before_dispatch", "UINT8", "[2]", 2, 2))
	for payload, want := range map[string]int{"\x00\x00\x00\x00": 1, "\x00\x00\x00\x01": 0} {
		findings := mustDump(t, manifest, "args.bin", []byte(payload)).result(0).Findings
		if len(findings) != want || want == 1 && findings[0].Code != "dump_all_zero" {
			t.Errorf("%q: %v", payload, findings)
		}
	}
}
