package stacks

import (
	"fmt"
	"strings"
)

// Frame is one level of a stack. Whatever its source does not tell is zero.
type Frame struct {
	Kind Kind
	// Function is empty for code without a name.
	Function string
	// Signature has the parameters that tell C++ overloads apart.
	Signature string
	File      string
	Line      int
	Module    *Module
}

// Kind says what sort of code a frame is.
type Kind uint8

// The kinds.
const (
	Native Kind = iota
	// Inlined code lies within the frame before it, which gets its self weight.
	Inlined
	Kernel
	// JIT code was generated while the program ran.
	JIT
	// Truncated is no code. It stands for the outer frames that were not recorded.
	Truncated
	// Interpreted code has its frames outside the native stack.
	// It gets the self weight of the native code that it calls.
	Interpreted
	// Importing and Collecting stand for an interpreter's work on imports and on garbage.
	Importing
	Collecting
	// Unread stands for interpreted frames that could not be read.
	Unread
)

// OfInterpreter is true for interpreted code, and for what stands in its place.
func (k Kind) OfInterpreter() bool { return k >= Interpreted && k <= Unread }

// Module is a body of code, such as a library.
type Module struct {
	Name          string // as a table shows it
	Path, BuildID string
	// Problem says why some of its code has no name.
	Problem string
	// Standard says that an interpreted file is of the language's own library.
	Standard bool
	// Source has some lines of an interpreted file, by number.
	Source map[int]string
}

const (
	truncatedName = "[truncated]"
	unknownName   = "[unknown]"
	inlinedSuffix = " (inlined)"
)

// These stand for an interpreter's work that is on no line of the program.
const (
	ImportingName  = "<import>"
	CollectingName = "<garbage collection>"
	UnreadName     = "<stack not read>"
)

// InterpretedKind gives the kind of a frame that is known to be an interpreter's.
func InterpretedKind(function string) Kind {
	switch function {
	case ImportingName:
		return Importing
	case CollectingName:
		return Collecting
	case UnreadName:
		return Unread
	}
	return Interpreted
}

// Name spells the frame for people, and for formats that hold nothing but names.
func (f Frame) Name() string {
	switch {
	case f.Kind == Truncated:
		return truncatedName
	case f.Kind == Inlined:
		return f.Function + inlinedSuffix
	case f.Function == "":
		return f.Module.Bracketed()
	}
	return f.Function
}

// StandInName is the name of a function of which only the bounds are known.
func StandInName(module string, address uint64) string { return fmt.Sprintf("%s+%#x", module, address) }

// LacksName is true for code with no name, or with that of StandInName.
func (f Frame) LacksName() bool {
	rest, ofModule := strings.CutPrefix(f.Function, f.Module.String())
	return f.Function == "" || ofModule && strings.HasPrefix(rest, "+0x")
}

// ParseName is the inverse of Name, for the readers of those formats.
func ParseName(name string) Frame {
	function, inlined := strings.CutSuffix(name, inlinedSuffix)
	switch {
	case name == truncatedName:
		return Frame{Kind: Truncated}
	case name == unknownName:
		return Frame{}
	case inlined:
		return Frame{Function: function, Kind: Inlined}
	case strings.HasPrefix(name, "[") && strings.IndexByte(name, ']') == len(name)-1:
		module := &Module{Name: name}
		return Frame{Module: module, Kind: module.Kind()}
	}
	return Frame{Function: name}
}

// interpretedSuffix is how other profilers too mark Python's frames in collapsed stacks.
const interpretedSuffix = "_[p]"

// Collapsed is Name with the mark of an interpreted frame, which decides who gets self weight.
func (f Frame) Collapsed() string {
	if f.Kind.OfInterpreter() {
		return f.Name() + interpretedSuffix
	}
	return f.Name()
}

// ParseCollapsed is the inverse of Collapsed. The format has no files, so interpreted frames share one module.
func ParseCollapsed(name string, interpreted *Module) Frame {
	if function, isMarked := strings.CutSuffix(name, interpretedSuffix); isMarked && function != "" {
		return Frame{Kind: InterpretedKind(function), Function: function, Module: interpreted}
	}
	return ParseName(name)
}

// String is the module's name. A nil module is unknown.
func (m *Module) String() string {
	if m == nil {
		return unknownName
	}
	return m.Name
}

// Bracketed is the module's name as it stands in place of a function's, or after one.
func (m *Module) Bracketed() string {
	name := m.String()
	if strings.HasPrefix(name, "[") {
		return name
	}
	return "[" + name + "]"
}

// Kind goes by the names that perf gives the kernel and generated code, for
// the formats that keep no more of a module than that.
func (m *Module) Kind() Kind {
	switch name := m.String(); {
	case strings.HasPrefix(name, "[kernel"), strings.Contains(name+".", ".ko."):
		return Kernel
	case name == "[JIT]":
		return JIT
	}
	return Native
}
