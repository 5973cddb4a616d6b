package input

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
)

// How far into a text a colour or a time stamp is looked for. Jenkins starts to
// stamp only after its checkout, and compose to label only after its build, so
// what may be a log is searched further than JSON.
const (
	printedHead = 16 << 10
	logHead     = 1 << 20
)

// OpenPrinted is Open, and then AsPrinted.
func OpenPrinted(path string) (io.ReadCloser, error) {
	r, err := open(path)
	if err != nil {
		return nil, err
	}
	r.Reader = AsPrinted(r.Reader)
	return r, nil
}

// HeadPrinted is Head for what OpenPrinted gives.
func HeadPrinted(path string, size int) []byte {
	r, err := open(path)
	if err != nil {
		return nil
	}
	r.Reader = asPrintedWithin(r.Reader, size)
	return headOf(r, size)
}

// AsPrinted gives text as its program printed it: without colours, and without
// the time stamps and labels that a CI system or docker put before each line.
// Binary data, and text that starts with none of these, pass through at no cost.
func AsPrinted(source io.Reader) io.Reader { return asPrintedWithin(source, logHead) }

func asPrintedWithin(source io.Reader, reach int) io.Reader {
	head, source := readOn(nil, source, printedHead)
	if isDockerLog(head) {
		head, source = readOn(nil, newDockerLog(io.MultiReader(bytes.NewReader(head), source)), printedHead)
	}
	if isBinary(head) {
		return io.MultiReader(bytes.NewReader(head), source)
	}
	if len(head) == printedHead && head[0] != '{' {
		head, source = readOn(head, source, reach)
	}
	whole := io.MultiReader(bytes.NewReader(head), source)
	stamped, padded := stampsIn(head)
	if !stamped && !bytes.Contains(head, []byte("\x1b[")) && !bytes.Contains(head, []byte("\x1b_")) {
		return whole
	}
	p := &printed{pieces: bufio.NewScanner(whole), padded: padded}
	p.pieces.Buffer(make([]byte, pieceSize), pieceSize)
	p.pieces.Split(splitPieces)
	return p
}

// readOn extends head to size bytes, and gives what is left of source. Unlike
// io.ReadFull, it keeps whether the source was cut or simply ended.
func readOn(head []byte, source io.Reader, size int) ([]byte, io.Reader) {
	for len(head) < size {
		head = slices.Grow(head, printedHead)
		n, err := source.Read(head[len(head):min(cap(head), size)])
		if head = head[:len(head)+n]; err != nil {
			return head, failing{err}
		}
	}
	return head, source
}

// stampsIn reports whether any line has a stamp, and whether all that do have a
// second space after it, as in Jenkins' console.
func stampsIn(head []byte) (stamped, padded bool) {
	padded = true
	for line := range bytes.Lines(head) {
		line = bytes.TrimRight(line, "\r\n")
		if rest, _ := unstamped(line); len(rest) < len(line) {
			stamped, padded = true, padded && (len(rest) == 0 || rest[0] == ' ')
		}
	}
	return stamped, stamped && padded
}

func isBinary(head []byte) bool {
	controls := 0
	for _, c := range head {
		if c < '\a' || c > '\r' && c < ' ' && c != 0x1b {
			controls++
		}
	}
	return controls*100 > len(head)
}

const pieceSize = 64 << 10

// splitPieces gives lines with their ends, and a long one in pieces that split no escape sequence.
func splitPieces(data []byte, atEOF bool) (advance int, piece []byte, err error) {
	const longestEscape = 256
	switch advance, _, _ = splitLines(data, atEOF); {
	case advance > 0:
	case len(data) < pieceSize:
		return 0, nil, nil
	default:
		advance = len(data) - longestEscape
		if at := bytes.IndexByte(data[advance:], 0x1b); at >= 0 {
			advance += at
		} else {
			advance = len(data) - 1 // the last may be half of a CRLF
		}
	}
	return advance, data[:advance], nil
}

// printed is text from which colours and stamps are being taken.
type printed struct {
	pieces  *bufio.Scanner
	padded  bool
	midLine bool
	ending  []byte // of the last line, held back in case the next continues it
	ready   bytes.Buffer
	err     error
}

func (p *printed) Read(into []byte) (int, error) {
	for p.err == nil && p.ready.Len() < min(len(into), pieceSize) {
		if p.pieces.Scan() {
			p.add(p.pieces.Bytes())
			continue
		}
		p.ready.Write(p.ending)
		p.err = cmp.Or(p.pieces.Err(), io.EOF)
	}
	if p.ready.Len() == 0 {
		return 0, p.err
	}
	return p.ready.Read(into)
}

func (p *printed) add(piece []byte) {
	length := len(piece)
	for length > 0 && (piece[length-1] == '\n' || piece[length-1] == '\r') {
		length--
	}
	line, join := Plain(piece[:length]), wholeLine
	if !p.midLine {
		whole := len(line)
		if line, join = unstamped(line); p.padded && len(line) < whole {
			line = bytes.TrimPrefix(line, []byte(" "))
		}
	}
	if join != continuesLast {
		p.ready.Write(p.ending)
	}
	p.ready.Write(line)
	p.ending, p.midLine = append(p.ending[:0], piece[length:]...), length == len(piece)
	if join == goesOn {
		p.ending = p.ending[:0]
	}
}
