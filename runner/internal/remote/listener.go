package remote

import (
	"errors"
	"io"
)

// Listener takes what the far side tells. Only Output is called for a request
// that makes no run.
type Listener interface {
	Started([]Workload)
	Progress(Progress)
	Say(string)
	Output([]byte)
	// Folder is where the files of a delivery are put.
	Folder() string
	Deliver(*Delivery) error
}

// dispatch hands a message on. At the last one it returns what the far side ended with.
func dispatch(m message, to Listener) (last bool, err error) {
	switch {
	case m.Started != nil:
		to.Started(m.Started)
	case m.Progress != nil:
		to.Progress(*m.Progress)
	case m.Say != "":
		to.Say(m.Say)
	case m.Output != nil:
		to.Output(m.Output)
	case m.Delivery != nil:
		err = to.Deliver(m.Delivery)
	case m.End != nil && m.End.Error != "":
		err = errors.New(m.End.Error)
	}
	return m.End != nil || err != nil, err
}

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
