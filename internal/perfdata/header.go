package perfdata

import (
	"encoding/hex"
	"errors"
	"fmt"
)

const (
	magic        = "PERFILE2"
	swappedMagic = "2ELIFREP"

	pipeHeaderSize = 16
	fileHeaderSize = 104
	maxSection     = 64 << 20
)

// The bits of the header's feature mask.
const (
	featureBuildIDs   = 2
	featureHostName   = 3
	featureKernel     = 4
	featureVersion    = 5
	featureArch       = 6
	featureCPU        = 8
	featureCPUID      = 9
	featureEventNames = 12
	featureFolder     = 24
)

type section struct{ offset, size uint64 }

func (c *cursor) section() section { return section{c.u64(), c.u64()} }

func (s section) within(size uint64) bool { return s.offset <= size && s.size <= size-s.offset }

// read gives nil for a section that is not all there.
func (r *Recording) read(s section, fileSize uint64) []byte {
	if !s.within(fileSize) || s.size > maxSection {
		return nil
	}
	data := make([]byte, s.size)
	if n, _ := r.source.ReadAt(data, int64(s.offset)); n < len(data) {
		return nil
	}
	return data
}

func (r *Recording) readHeader(size uint64) error {
	c := cursor{data: r.read(section{0, min(size, fileHeaderSize)}, size)}
	switch string(c.take(8)) {
	case magic:
	case swappedMagic:
		return errors.New("it was recorded on a big-endian machine; " +
			"convert it here with perf inject -i FILE -o perf.data")
	default:
		return errors.New("it is no perf.data: it does not start with " + magic)
	}
	if c.u64() == pipeHeaderSize {
		r.Pipe, r.data = true, section{pipeHeaderSize, size - pipeHeaderSize}
		return nil
	}
	entrySize, attrs, data := c.u64(), c.section(), c.section()
	c.section() // unused
	features := c.take(32)
	if c.short || data.offset > size {
		return errors.New("it ends within its header")
	}
	if err := r.readEvents(attrs, entrySize, size); err != nil {
		return err
	}
	r.data = data
	switch {
	case data.size == 0 && data.offset < size:
		r.data.size, r.Cut = size-data.offset, errors.New("the recorder did not finish the file")
	case !data.within(size):
		r.data.size = size - data.offset
		r.Cut = fmt.Errorf("the file holds %d of its %d bytes of records", r.data.size, data.size)
	default:
		return r.readFeatures(features, size)
	}
	return nil
}

func (r *Recording) readEvents(attrs section, entrySize, size uint64) error {
	entries := cursor{data: r.read(attrs, size)}
	if entrySize < smallestAttr+16 || uint64(len(entries.data)) < entrySize || attrs.size/entrySize > maxEvents {
		return errors.New("its list of events is missing or damaged")
	}
	room := min(size, maxSection) // the lists of ids do not overlap
	for uint64(len(entries.data)) >= entrySize {
		attr, ids := entries.take(entrySize-16), entries.section()
		if ids.size > room {
			return errors.New("its list of events is damaged")
		}
		room -= ids.size
		r.addEvent(attr, r.read(ids, size))
	}
	return nil
}

// readFeatures reads the table that follows the records: a section for each bit that is set.
func (r *Recording) readFeatures(mask []byte, size uint64) error {
	at := r.data.offset + r.data.size
	for feature := range uint64(featureFolder + 1) {
		if mask[feature/8]>>(feature%8)&1 == 0 {
			continue
		}
		if feature == featureFolder {
			return errors.New("its samples are in other files, as perf record --threads leaves them; " +
				"join them with perf inject -i FOLDER -o perf.data")
		}
		entry := cursor{data: r.read(section{at, 16}, size)}
		at += 16
		if where := entry.section(); entry.short || !where.within(size) {
			r.Cut = errors.New("the end of the file, with its build ids and event names, is missing")
		} else if feature <= featureEventNames {
			r.addFeature(feature, r.read(where, size))
		}
	}
	return nil
}

func (r *Recording) addFeature(feature uint64, data []byte) {
	c := cursor{data: data}
	switch feature {
	case featureHostName:
		r.Host.Name = c.text()
	case featureKernel:
		r.Host.Kernel = c.text()
	case featureVersion:
		r.Host.Recorder = c.text()
	case featureArch:
		r.Host.Arch = c.text()
		for _, event := range r.Events {
			if r.Host.Arch == "aarch64" { // an Arm PMU accepts any precise_ip and honours none
				event.Precise = 0
			}
		}
	case featureCPU:
		r.Host.CPU = c.text()
	case featureCPUID:
		r.Host.CPUID = c.text()
	case featureEventNames:
		r.addEventNames(&c)
	case featureBuildIDs:
		for len(c.data) >= headerSize {
			_, misc, size := splitHeader(c.take(headerSize))
			r.addBuildID(misc, c.take(uint64(size)-headerSize))
		}
	}
}

func (r *Recording) addEventNames(c *cursor) {
	count, attrSize := c.u32(), uint64(c.u32())
	for index := 0; uint32(index) < count && !c.short; index++ {
		c.take(attrSize)
		idCount := uint64(c.u32())
		name := c.text()
		event := r.byID[wordAt(c.words(idCount, 1), 0)]
		if event == nil && index < len(r.Events) {
			event = r.Events[index]
		}
		if event != nil && name != "" {
			event.Name = name
		}
	}
}

const miscBuildIDSize = 1 << 15

func (r *Recording) addBuildID(misc uint16, body []byte) {
	c := cursor{data: body}
	c.u32() // pid
	id := c.take(24)
	if c.short || misc&modeMask > modeUser {
		return
	}
	size := byte(20)
	if misc&miscBuildIDSize != 0 {
		size = min(size, id[20])
	}
	r.machine.buildIDs[beforeNUL(c.data)] = hex.EncodeToString(id[:size])
}
