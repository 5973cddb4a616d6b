package remote

import (
	"errors"
	"io"
)

// Printer listens to a request that makes no run.
type Printer struct {
	To      io.Writer
	Message func(string) // may be nil
}

// Output implements Listener.
func (p Printer) Output(data []byte) { _, _ = p.To.Write(data) }

// Say implements Listener.
func (p Printer) Say(text string) {
	if p.Message != nil {
		p.Message(text)
	}
}

// Started implements Listener.
func (Printer) Started([]Workload) {}

// Progress implements Listener.
func (Printer) Progress(Progress) {}

// Folder is none, so that no file can be stored.
func (Printer) Folder() string { return "" }

// Deliver implements Listener.
func (Printer) Deliver(*Delivery) error {
	return errors.New("the host sent results that nobody asked for")
}
