package pack

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/rundir"
)

func runOf(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func packOf(t testing.TB, dir string, options Options) []byte {
	var packed bytes.Buffer
	if _, err := Write(t.Context(), &packed, dir, options); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// unpacked gives the files of a pack but its index. It checks that an error
// names the pack, and that only plain files are made, all within their folder.
func unpacked(t testing.TB, content []byte) (map[string]string, error) {
	dir := runOf(t, map[string]string{"pack": string(content)})
	packed, fault := Open(filepath.Join(dir, "pack"))
	if fault == nil {
		defer packed.Close()
		fault = packed.Extract(t.Context(), filepath.Join(dir, "run"))
	}
	if fault != nil && !strings.Contains(fault.Error(), filepath.Join(dir, "pack")) {
		t.Errorf("the error does not name the pack: %v", fault)
	}
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == "pack" || path == "run/"+indexFile {
			return err
		}
		name, inside := strings.CutPrefix(path, "run/")
		if !inside || !entry.Type().IsRegular() {
			t.Errorf("%s was made, as %s", path, entry.Type())
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[name] = string(data)
		return err
	})
	if err != nil && fault == nil {
		t.Error(err)
	}
	return files, fault
}

func smallRun() map[string]string {
	return map[string]string{rundir.ManifestFile: `{"format": 1}`, rundir.ExecutionsFile: "", "executions/0001-w/stdout.log": "speed 42\n"}
}

func TestAnyFilesComeOutOfAPackAsTheyWentIn(t *testing.T) {
	names := rapid.StringMatching(`executions/([a-c ü]{1,3}d/){0,2}[a-c ü]{1,4}\.(log|zst)`)
	rapid.Check(t, func(r *rapid.T) {
		want := smallRun()
		maps.Copy(want, rapid.MapOfN(names, rapid.String(), 0, 4).Draw(r, "files"))
		if got, err := unpacked(t, packOf(t, runOf(t, want), Options{})); err != nil || !maps.Equal(got, want) {
			r.Fatalf("%q and %v, want %q", got, err, want)
		}
	})
}

func TestADamagedPackIsRefusedOrWhole(t *testing.T) {
	want := smallRun()
	whole := packOf(t, runOf(t, want), Options{})
	for at := range whole {
		changed := bytes.Clone(whole)
		changed[at] ^= 0x11
		if got, err := unpacked(t, changed); err == nil && !maps.Equal(got, want) {
			t.Errorf("with byte %d changed, it gives %q and no error", at, got)
		}
	}
	if _, err := unpacked(t, whole[:len(whole)/2]); err == nil {
		t.Error("half a pack is taken")
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(packOf(f, runOf(f, smallRun()), Options{}))
	f.Fuzz(func(t *testing.T, content []byte) { _, _ = unpacked(t, content) })
}
