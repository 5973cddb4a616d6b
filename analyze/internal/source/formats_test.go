package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/benchmarks"
	"github.com/perfrig/perfrig/analyze/internal/read/collapsed"
	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/analyze/internal/read/logs"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/internal/testenv"
	"github.com/perfrig/perfrig/internal/traceevent"
)

const (
	compileTrace = `{"traceEvents":[{"name":"ExecuteCompiler","ph":"X","ts":0,"dur":5,"pid":1,"tid":1}]}`
	otherTrace   = `{"traceEvents":[{"name":"frame","ph":"X","ts":0,"dur":5,"pid":1,"tid":1}]}`
)

func packed(text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return data.String()
}

// writeTree dates the files in the order of their names.
func writeTree(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for i, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		testenv.Must(t, os.WriteFile(path, []byte(files[name]), 0o600))
		testenv.Must(t, os.Chtimes(path, time.Time{}, time.Unix(int64(1e9+i), 0)))
	}
	return dir
}

func gather(t *testing.T, paths ...string) ([]*analyzer.File, error) {
	var scratch Scratch
	t.Cleanup(scratch.Close)
	loose, err := scratch.Files(t.Context(), paths, nil)
	if err != nil {
		return nil, err
	}
	return loose.All(), nil
}

func TestStacksAreToldFromOtherText(t *testing.T) {
	for _, test := range []struct {
		name, text  string
		named, want bool
	}{
		{"out", "main;f 3\nmain 1\n", false, true},
		{"flat.folded", "main 1\n", false, true},
		{"long", strings.Repeat("frame;", 2000) + "leaf 1\n", false, true},
		{"shallow", "main 3\nidle 4\nexit 1\nmain;f 1\n", false, true},
		{"stray", "Sampling...\nmain;f 3\nmain;g 4\n", true, true},
		{"banner", "Tracing...\nHit Ctrl-C to end.\nmain;f 3\n", true, true},
		{"stray", "Sampling...\nmain 3\nidle 4\nexit 1\nmain;f 1\n", false, true},
		{"signatures", "main 3\nsolve(int, int) 4\nworker loop 1\n", true, true},
		{"flat pairs", "main 3 4\nidle 4 0\n", true, true},
		{"score", "Score: 3\n", true, false},
		{"a log", "main;f 3\nBenchmarkA 1 5 ns/op\n", true, false},
		{"counts.txt", "apples 3\npears 4\n", true, true},
		{"counts.txt", "apples 3\npears 4\n", false, false},
		{"prose.txt", "It ran.\ndone; took 3\n", true, false},
		{"stacks.md", "main;f 3\n", false, true},
		{"notes.md", "A line is\nmain;f 3\n", false, false},
	} {
		path := writeTree(t, map[string]string{test.name: test.text})
		if test.named {
			path = filepath.Join(path, test.name)
		}
		files, err := gather(t, path)
		if err != nil || strings.HasPrefix(files[0].Format, collapsed.Format) != test.want {
			t.Errorf("%s is %q, %v", test.name, files[0].Format, err)
		}
	}
}

func TestWhatLiesBesideAFileMayDecideItsFormat(t *testing.T) {
	const google = "{\n  \"context\": {\n  },\n  \"benchmarks\": [\n  ]\n}\n"
	const result = "BenchmarkA-2 100 5 ns/op\n"
	type entry struct{ text, want string }
	for name, tree := range map[string]map[string]entry{
		"a build": {
			"a.json": {compileTrace, llvm.Format}, "cmake.json": {otherTrace, llvm.Format},
			"killed.json": {"", llvm.Format}, "results.json": {google, benchmarks.Format},
		},
		"no build":      {"cmake.json": {otherTrace, traceevent.Format}},
		"a stale trace": {"a.json": {compileTrace, redundant}, "a.json.gz": {packed(compileTrace + "\n"), llvm.Format}},
		"a copy":        {"run.log": {"a\n", logs.Format}, "run.log.gz": {packed("a\n"), redundant}},
		"a rotated log": {"run.log": {"a\n", logs.Format}, "run.log.gz": {packed("b\n"), logs.Format}},
		"records": {
			"chip_swimlane_records.json": {"{}", simpler.Records}, "merged_swimlane.json": {otherTrace, redundant},
		},
		"the run before": {"t": {"", ""}, "t.old": {otherTrace, redundant}, "u.old": {otherTrace, traceevent.Format}},
		"quotations": {
			"README.md":  {"Results:\n```\n" + result + "```\n", ""},
			"a_test.go":  {"package a\n\nconst text = `\n" + result + "`\n", ""},
			"results.md": {"goos: linux\n" + result + "PASS\n", benchmarks.Format},
			"job.o":      {strings.Repeat("starting\n", 1000) + result, benchmarks.Format},
			"a.o":        {"\x7fELF\n" + result, llvm.ObjectFormat},
		},
		"another tool's graph": {"deps.json": {`{"libraries": {}}`, logs.Format}},
	} {
		texts := map[string]string{}
		for name, e := range tree {
			texts[name] = e.text
		}
		files, err := gather(t, writeTree(t, texts))
		testenv.Must(t, err)
		for _, file := range files {
			if !file.Is(tree[file.Name].want) {
				t.Errorf("%s: %s is %q, want %q", name, file.Name, file.Format, tree[file.Name].want)
			}
		}
	}
}

func TestALinkCountsOnlyIfItsFileIsElsewhere(t *testing.T) {
	tree := map[string]string{"run": otherTrace}
	dir, elsewhere := writeTree(t, tree), writeTree(t, tree)
	testenv.Must(t, os.Symlink("run", filepath.Join(dir, "latest")))
	testenv.Must(t, os.Symlink(filepath.Join(elsewhere, "run"), filepath.Join(dir, "other")))
	files, err := gather(t, dir)
	testenv.Must(t, err)
	for i, want := range []string{redundant, traceevent.Format, traceevent.Format} {
		if files[i].Format != want {
			t.Errorf("%s is %q, want %q", files[i].Name, files[i].Format, want)
		}
	}
}

func TestTheEndOfALargeLogIsSurveyedToo(t *testing.T) {
	filler := strings.Repeat(strings.Repeat("x", 999)+"\n", 9000)
	for end, parts := range map[string]int{"BenchmarkA 1 5 ns/op\n": 0, "3: BenchmarkA 1 5 ns/op\n": 1} {
		files, err := gather(t, writeTree(t, map[string]string{"log": filler + end}))
		if err != nil || !files[0].Is(benchmarks.Format) || len(files[0].Parts) != parts {
			t.Errorf("%q gives %+v, %v", end, files[0], err)
		}
	}
}

func tarOf(headers ...tar.Header) string {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, header := range headers {
		if header.Size == 0 && header.Linkname == "" {
			header.Size = int64(len(compileTrace))
		}
		_ = w.WriteHeader(&header)
		_, _ = io.WriteString(w, compileTrace)
	}
	_ = w.Close()
	return data.String()
}

// zipOf stores one file as it is, whatever its header says.
func zipOf(header zip.FileHeader, text string) string {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	header.CRC32 = crc32.ChecksumIEEE([]byte(text))
	header.CompressedSize64, header.UncompressedSize64 = uint64(len(text)), uint64(len(text))
	entry, _ := w.CreateRaw(&header)
	_, _ = io.WriteString(entry, text)
	_ = w.Close()
	return data.String()
}

func TestAnArchiveGivesTheFilesOfItsFolder(t *testing.T) {
	made := time.Unix(1e9, 0)
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	for _, name := range []string{"build/a.json", `build\lib\b.json`} {
		entry, _ := w.CreateHeader(&zip.FileHeader{Name: name, Modified: made})
		_, _ = io.WriteString(entry, compileTrace)
	}
	testenv.Must(t, w.Close())
	tarred := packed(tarOf(
		tar.Header{Name: "./build/a.json", ModTime: made}, tar.Header{Name: "build/._a.json"},
		tar.Header{Name: "build/lib", Typeflag: tar.TypeSymlink, Linkname: t.TempDir()},
		tar.Header{Name: "../build/lib/b.json", ModTime: made},
	))
	dir := writeTree(t, map[string]string{
		"z": zipped.String(), "t": tarred, "both": zipOf(zip.FileHeader{Name: "t"}, tarred),
		"linked": tarOf(
			tar.Header{Name: "build/a.json", ModTime: made},
			tar.Header{Name: "build/lib/b.json", Typeflag: tar.TypeLink, Linkname: "build/a.json"},
		),
	})
	for archive, inner := range map[string]string{"z": "", "t": "", "linked": "", "both": "t"} {
		files, err := gather(t, filepath.Join(dir, archive))
		testenv.Must(t, err)
		var names []string
		for _, file := range files {
			names = append(names, file.Name)
			path := filepath.Join(dir, archive, inner, "build", file.Name)
			if file.Format != llvm.Format || file.Path != path || !file.ModTime.Equal(made) {
				t.Errorf("%s has %+v", archive, file)
			}
		}
		if !slices.Equal(names, []string{"a.json", "lib/b.json"}) {
			t.Errorf("%s has %q", archive, names)
		}
	}
}

func TestABadArchiveIsRefusedWithItsCause(t *testing.T) {
	whole := packed(tarOf(tar.Header{Name: "a.json"}))
	for want, data := range map[string]string{
		"is cut off":       tarOf(tar.Header{Name: "a.json"}, tar.Header{Name: "b.json"})[:1024],
		"checksum":         whole[:len(whole)-8] + "12345678",
		"encrypted":        zipOf(zip.FileHeader{Name: "a.json", Flags: 1}, compileTrace),
		"compressed again": packed(zipOf(zip.FileHeader{Name: "a.json"}, compileTrace)),
		"method 12":        zipOf(zip.FileHeader{Name: "a.json", Method: 12}, compileTrace),
		"cut off":          tarOf(tar.Header{Name: "a.json"})[:520],
		"more than":        tarOf(tar.Header{Name: "a.json", Size: 4 << 30}),
		"damaged":          "PK\x03\x04 and no more",
	} {
		_, err := gather(t, filepath.Join(writeTree(t, map[string]string{"saved": data}), "saved"))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "saved") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileThatSwellsPastItsLimitIsRefusedUnparsed(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	testenv.Must(t, err)
	eightMiB := string(encoder.EncodeAll(bytes.Repeat([]byte("main;solve 1234\n"), 1<<19), nil))
	files, err := gather(t, writeTree(t, map[string]string{
		"large": strings.Repeat(eightMiB, 512), "small": strings.Repeat(eightMiB, 2),
	}))
	testenv.Must(t, err)
	if err := files[0].Err; err == nil || !strings.Contains(err.Error(), "the limit") || files[0].Format != "" {
		t.Errorf("4 GiB give %+v", files[0])
	}
	if files[1].Format != collapsed.Format {
		t.Errorf("16 MiB give %+v", files[1])
	}
}

func FuzzCompressionChangesNoFormat(f *testing.F) {
	kinds, err := txtar.ParseFile("testdata/kinds.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, kind := range kinds.Files {
		f.Add(string(kind.Data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		files, err := gather(t, writeTree(t, map[string]string{"plain": text, "squeezed": packed(text)}))
		testenv.Must(t, err)
		if files[0].Err == nil && files[1].Err == nil && files[0].Format != files[1].Format {
			t.Errorf("it is %q, and compressed %q", files[0].Format, files[1].Format)
		}
	})
}
