package fresh

import (
	"bytes"
	"os"
)

// Ends holds the last bytes of text files, by path.
type Ends map[string]end

type end struct {
	size int64
	last []byte
}

// Ends reads how the listed files end. It leaves out those that end in no line.
func (l *Listing) Ends() Ends {
	ends := Ends{}
	for path, info := range l.files {
		if last := bytesBefore(path, info.Size()); bytes.HasSuffix(last, []byte("\n")) {
			ends[path] = end{info.Size(), last}
		}
	}
	return ends
}

// Appended reports whether a file has grown, and still has its former end in the same place.
func (e Ends) Appended(path string) bool {
	before, known := e[path]
	if !known {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Size() > before.size && bytes.Equal(bytesBefore(path, before.size), before.last)
}

func bytesBefore(path string, offset int64) []byte {
	const most = 1024
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	last := make([]byte, min(offset, most))
	if _, err := file.ReadAt(last, offset-int64(len(last))); err != nil {
		return nil
	}
	return last
}
