package dump

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

var exportFormats = []string{"text", "npy", "npz"}

// export prepares the chosen arguments for one of exportFormats. The payloads
// are opened again when it is written, which is after the analysis has ended.
func (d *dump) export(format string) (chart.File, error) {
	tensors := lists.Filter(d.chosen, func(a *arg) bool { return a.stored() > 0 })
	refuse := func(why string) (chart.File, error) { return chart.File{}, analyzer.Usage(d.Fault(errors.New(why))) }
	write := func(w io.Writer, p *payloads) error { return writeText(w, p, d.chosen) }
	switch {
	case len(d.chosen) == 0:
		return refuse("no entry matches; perfrig analyze lists them")
	case format == "text":
	case len(tensors) == 0:
		return refuse("no chosen entry has a payload; --dump-args 2 records all of them")
	case format == "npz":
		write = func(w io.Writer, p *payloads) error { return writeArchive(w, p, tensors) }
	case len(tensors) > 1:
		return refuse("an .npy file holds one tensor, and " + units.Count(len(tensors)) +
			" match; choose one with --index, or export all with --to npz")
	default:
		write = func(w io.Writer, p *payloads) error { return writeArray(w, p, tensors[0]) }
	}
	return chart.File{Caption: chart.Caption{Title: "Args"}, Format: format, Write: func(w io.Writer) error {
		p, err := openPayloads(d.payloadPath)
		if err != nil {
			return err
		}
		defer p.close()
		buffered := bufio.NewWriter(w)
		return cmp.Or(write(buffered, p), buffered.Flush())
	}}, nil
}

func writeText(w io.Writer, p *payloads, args []*arg) error {
	for _, a := range args {
		if a.isScalar() {
			fmt.Fprintf(w, "# %s %s scalar\n%s\n", a.name(), a.Type, a.scalar())
			continue
		}
		fmt.Fprintln(w, strings.TrimSpace(fmt.Sprintf("# %s %s %s %s", a.name(), a.Type, a.shape(), a.state())))
		err := p.chunks(a, func(first int64, chunk []byte) (err error) {
			for i := first; len(chunk) > 0 && err == nil; i, chunk = i+1, chunk[a.width:] {
				_, err = fmt.Fprintln(w, a.coordinates(i), a.text(chunk))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func writeArchive(w io.Writer, p *payloads, tensors []*arg) error {
	archive := zip.NewWriter(w)
	for _, a := range tensors {
		name := strings.NewReplacer("/", "_", `\`, "_").Replace(a.name()) // role and stage come from the manifest
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		if err := writeArray(member, p, a); err != nil {
			return err
		}
	}
	return archive.Close()
}

// writeArray writes version 1.0 of NumPy's format. A truncated tensor comes out
// flat, with the elements that there are: its shape would promise more.
func writeArray(w io.Writer, p *payloads, a *arg) error {
	const magic, alignment, maxDimensions = "\x93NUMPY\x01\x00", 64, 32
	shape := a.Shape
	if a.stored() < *a.Elements || len(shape) > maxDimensions {
		shape = []int64{a.stored()}
	}
	tuple := strings.Trim(listed(shape), "[]")
	if len(shape) == 1 {
		tuple += ","
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", a.numpy, tuple)
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header)))
	if _, err := w.Write(append(start, header...)); err != nil {
		return err
	}
	var wide []byte
	return p.chunks(a, func(_ int64, chunk []byte) error {
		if a.widen {
			for wide = wide[:0]; len(chunk) > 0; chunk = chunk[a.width:] {
				wide = binary.LittleEndian.AppendUint32(wide, math.Float32bits(float32(a.value(chunk))))
			}
			chunk = wide
		}
		_, err := w.Write(chunk)
		return err
	})
}
