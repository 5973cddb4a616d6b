package trace

import (
	"bufio"
	"io"
	"sync"
)

// readAhead reads a source on a goroutine of its own, so that unpacking, a quarter of all
// the work, runs beside parsing. The function stop returns once the source is no longer in use.
func readAhead(source io.Reader) (ahead io.Reader, stop func()) {
	const blockSize = 512 << 10
	out, in := io.Pipe()
	var filling sync.WaitGroup
	filling.Go(func() {
		blocks := bufio.NewWriterSize(in, blockSize)
		_, err := blocks.ReadFrom(source)
		_ = blocks.Flush() // it fails only after stop
		in.CloseWithError(err)
	})
	return bufio.NewReaderSize(out, blockSize), func() {
		_ = out.Close()
		filling.Wait()
	}
}
