package tree

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// setInCopy leaves a plain file as the kernel would show it, with the ending
// that it had, so that writing the old value gives back the old bytes.
func (t *Tree) setInCopy(place Place, file, part, value string) error {
	data, err := t.Root.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(file, Group+"/") {
		data, err = []byte("\n"), nil // the kernel fills a new group with files
	}
	if err != nil {
		return cause(err)
	}
	text := strings.TrimRight(string(data), " \t\r\n\x00")
	ending, words := string(data[len(text):]), strings.Fields(text)
	switch {
	case place.form == controller:
		words = slices.DeleteFunc(words, func(word string) bool { return word == part })
		if value == "on" {
			words = append(words, part)
		}
		value = strings.Join(words, " ")
	case place.form == choice && strings.Contains(text, "["):
		for i, word := range words {
			if words[i] = strings.Trim(word, "[]"); words[i] == value {
				words[i] = "[" + value + "]"
			}
		}
		value = strings.Join(words, " ")
	}
	return cause(t.overwrite(file, value+ending))
}

// overwrite cuts the file only after writing. Emptied first, it would lose its
// ending and its choices to a kill in between, and the journal has neither.
func (t *Tree) overwrite(path, text string) error {
	file, err := t.Root.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err == nil {
		err = file.Truncate(int64(len(text)))
	}
	return errors.Join(err, file.Close())
}
