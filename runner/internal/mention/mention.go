// Package mention finds the files that a command names: so that another host runs
// on the same ones, a revision on its own, and each variant on its own build.
//
// Only a program knows which of its arguments are paths, so every word that could
// be one is tried. No shell runs, so neither a path that is computed nor one that
// only a compiled program knows is seen. A Command is read where it would run,
// with its variables and scripts. Find reads a recipe for another host, and leaves
// a path that begins with ~ or with a variable to that host.
package mention

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/fresh"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/tools"
)

// Command is a command where it would run.
type Command struct {
	Args, Env []string
	Dir       string
}

// Script is a file of commands.
type Script struct{ Path, Text string }

// Separators are the characters that end a path in a shell string, a flag or a list such as PATH.
const Separators = " \t\n:='\";|&()<>,`"

var (
	quoted     = lazyregexp.New(`"[^"\n]*"|'[^'\n]*'`)
	quotes     = strings.NewReplacer(`"`, "", "'", "")
	joinedFlag = lazyregexp.New(`^-[A-Za-z]+([/$~])`) // as in -I/usr/include
)

// Getenv returns one of the command's variables.
func (c Command) Getenv(name string) string {
	for _, entry := range c.Env {
		value, found := strings.CutPrefix(entry, name+"=")
		if found {
			return value
		}
	}
	return ""
}

// Expand fills in a leading ~ and variables, as a shell would.
func (c Command) Expand(word string) string {
	rest, atHome := strings.CutPrefix(word, "~/")
	if atHome {
		word = "$HOME/" + rest
	}
	return os.Expand(word, c.Getenv)
}

// Scripts returns the scripts that the command's arguments name.
func (c Command) Scripts() []Script {
	var scripts []Script
	for _, path := range c.paths(Words(c.Args)) {
		if !IsScript(path) {
			continue
		}
		text := ReadText(path)
		if text != "" {
			scripts = append(scripts, Script{path, text})
		}
	}
	return scripts
}

// Texts returns the command's arguments and the text of its scripts.
func (c Command) Texts() []string {
	texts := slices.Clone(c.Args)
	for _, script := range c.Scripts() {
		texts = append(texts, strings.TrimPrefix(script.Text, "#!"))
	}
	return texts
}

// Paths returns what the words of the command and its scripts would name as
// files or programs. The paths are absolute, and need not exist.
func (c Command) Paths() []string {
	// Most words of a script are no files.
	words := slices.DeleteFunc(Words(c.Texts()), func(word string) bool {
		return !fresh.Exists(c.Abs(word)) && !strings.Contains(word, "/") && c.Program(word) == ""
	})
	scripts := c.Scripts()
	// A wrapper such as pyenv's names the folder in which its tool is installed, which is no part of the project.
	isToolsHome := func(word string) bool {
		holds := func(script Script) bool { return fresh.IsWithin(word, script.Path) && script.Path != word }
		return filepath.IsAbs(word) && slices.ContainsFunc(scripts, holds) && !fresh.IsWithin(word, c.Dir)
	}
	return c.paths(append(slices.DeleteFunc(words, isToolsHome), Words(c.Args)...))
}

func (c Command) paths(words []string) []string {
	var paths []string
	for _, word := range words {
		word = c.Expand(joinedFlag().ReplaceAllString(word, "$1"))
		if word == "" || word[0] == '-' {
			continue
		}
		program := c.Program(word)
		if program != "" {
			paths = append(paths, program)
		}
		path := c.Abs(word)
		if program == "" || fresh.Exists(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Abs returns the path that a word stands for in the command's folder.
func (c Command) Abs(word string) string {
	if filepath.IsAbs(word) {
		return filepath.Clean(word)
	}
	return filepath.Join(c.Dir, word)
}

// Program returns the file that PATH has for a name, or "".
func (c Command) Program(name string) string {
	if strings.Contains(name, "/") {
		return ""
	}
	for _, folder := range filepath.SplitList(c.Getenv("PATH")) {
		path := c.Abs(filepath.Join(folder, name))
		if tools.IsExecutable(path) {
			return path
		}
	}
	return ""
}

// Words splits texts at the Separators. A path may hold one, so a text of one line and
// whatever stands in quotes count as words too.
func Words(texts []string) []string {
	var words []string
	for _, text := range texts {
		if !strings.Contains(text, "\n") {
			words = append(words, text)
		}
		for _, inQuotes := range quoted().FindAllString(text, -1) {
			words = append(words, inQuotes[1:len(inQuotes)-1])
		}
		words = append(words, strings.FieldsFunc(text, isSeparator)...)
		words = append(words, strings.FieldsFunc(quotes.Replace(text), isSeparator)...) // as in data-'10'.txt
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func isSeparator(r rune) bool { return strings.ContainsRune(Separators, r) }

// IsCompiled reports whether path is a compiler's or a linker's output.
func IsCompiled(path string) bool {
	if slices.Contains([]string{".class", ".jar", ".wasm"}, filepath.Ext(path)) {
		return true
	}
	start := head(path, 8)
	return bytes.HasPrefix(start, []byte("\x7fELF")) || string(start) == "!<arch>\n"
}

const scriptSuffixes = ".sh .bash .py .js .mjs .ts .rb .pl .lua .php .R .jl"

// IsScript reports whether path is code for an interpreter.
func IsScript(path string) bool {
	return isOneOf(scriptSuffixes, filepath.Ext(path)) || string(head(path, 2)) == "#!"
}

// ReadText returns as much of a file as a script is likely to have, or "" if it cannot be read.
func ReadText(path string) string { return string(head(path, 256<<10)) }

func head(path string, size int64) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // opening a pipe would block
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, min(size, info.Size())))
	return start
}
