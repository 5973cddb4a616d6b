package tree

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
)

// The msr driver shows each model-specific register as 8 bytes at its number.

func (t *Tree) getRegister(device, number string) (string, error) {
	offset, _ := strconv.ParseInt(number, 0, 64) // the table of places admits only numbers
	file, err := t.Root.Open(device)
	if err != nil {
		return "", cause(err)
	}
	defer file.Close()
	var content [8]byte
	if _, err := file.ReadAt(content[:], offset); err != nil {
		return "", cause(err)
	}
	return fmt.Sprintf("%#x", binary.LittleEndian.Uint64(content[:])), nil
}

func (t *Tree) setRegister(device, number, value string) error {
	offset, _ := strconv.ParseInt(number, 0, 64)
	content, _ := strconv.ParseUint(value, 0, 64)
	file, err := t.Root.OpenFile(device, os.O_WRONLY, 0)
	if err != nil {
		return cause(err)
	}
	_, err = file.WriteAt(binary.LittleEndian.AppendUint64(nil, content), offset)
	return cause(errors.Join(err, file.Close()))
}
