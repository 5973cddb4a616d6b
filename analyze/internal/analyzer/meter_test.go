package analyzer

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestProgressEndsAtTheSizeOfFilesThatWereReadInPart(t *testing.T) {
	file := &File{Path: filepath.Join(t.TempDir(), "text"), Size: 1000}
	if err := os.WriteFile(file.Path, make([]byte, file.Size), 0o666); err != nil {
		t.Fatal(err)
	}
	var last [4]int64
	tell := func(files, allFiles int, bytes, allBytes int64) {
		if bytes < last[2] {
			t.Errorf("the progress went back from %d to %d", last[2], bytes)
		}
		last = [4]int64{int64(files), int64(allFiles), bytes, allBytes}
	}
	meter := Options{Progress: tell}.Meter([]*File{file, file})
	readSome := func(text io.Reader) error {
		_, err := io.CopyN(io.Discard, text, 100)
		return err
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := meter.Read(ctx, file, readSome); err != nil {
		t.Fatal(err)
	}
	cancel()
	if err := meter.Read(ctx, file, readSome); !errors.Is(err, context.Canceled) || last != [4]int64{2, 2, 2000, 2000} {
		t.Errorf("got %v after %v", last, err)
	}
}
