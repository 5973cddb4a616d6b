// Package remote runs parts of a run on other hosts, through the user's own ssh
// or sbatch, and merges what comes back.
//
// The far side is this same program. It resolves the recipe for itself, makes
// an ordinary run of its share, and tells of it in a stream of messages: over
// the connection, or under Slurm in a file. Results travel between executions,
// as each one ends, and nothing that arrives is trusted with a path.
package remote

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/runner/internal/mention"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

// protocol changes with the messages. Only a binary for another architecture can have another.
const protocol = 2

const (
	// Each side speaks every heartbeat, and gives the other up after silence. A
	// cable that is pulled closes no connection.
	heartbeat = 15 * time.Second
	silence   = 2 * time.Minute
	// farewell is the time that the far side has to stop, and to hand over what it has.
	farewell = 30 * time.Second

	maxMessage = 256 << 20
)

// Request is what the far side is asked to do.
type Request struct {
	// Args, if set, are those of another perfrig command, in place of a run.
	Args []string `json:",omitempty"`

	Recipe resolved.Recipe // without its series
	Seed   uint32
	Root   string
	// Base is the recipe's folder on the near side, if files are sent in its place.
	Base string
	// FromHome are paths that the near side lacks. What the home folder has there joins the files that are sent.
	FromHome []string `json:",omitempty"`
	// Expected are the files that cannot be sent, as they were at the time Looked on the machine with this Boot.
	Expected mention.Expected `json:",omitempty"`
	Looked   time.Time
	Boot     string
	// Only is this host's share of the recipe's Among workloads. Without it the
	// host runs all but those in Skip.
	Only, Skip   []string
	Among        int
	DryRun, Live bool
	Input        InputState
	// Done is what a run that is resumed has from this host.
	Done schedule.Done
}

// Workload is one that a host is about to run.
type Workload struct {
	ID      string
	Planned int // executions
}

// Progress is how far a host has got.
type Progress struct {
	Doing         string
	Done, Planned int
	Left          time.Duration
}

// Delivery says that executions are ready in the shard's folder.
type Delivery struct {
	// Host comes with the first delivery, the last, and those at the end of a workload.
	Host   *rundir.Host      `json:",omitempty"`
	Series []resolved.Series `json:",omitempty"` // those not delivered before
	Notes  []rundir.Note     `json:",omitempty"` // likewise
	Done   []string          `json:",omitempty"` // workloads
	Cause  string            `json:",omitempty"` // why no more will be, if the run has ended early

	WantsReceipt bool `json:",omitempty"`
}

// message is a line of JSON, with one field set. An empty one is a heartbeat.
type message struct {
	Hello     int        `json:",omitempty"`
	Boot      string     `json:",omitempty"` // goes with Hello
	File      *header    `json:",omitempty"` // its bytes follow the line
	Request   *Request   `json:",omitempty"`
	Started   []Workload `json:",omitempty"`
	Progress  *Progress  `json:",omitempty"`
	Say       string     `json:",omitempty"`
	Output    []byte     `json:",omitempty"`
	Delivery  *Delivery  `json:",omitempty"`
	Announced *Delivery  `json:",omitempty"` // what to deliver for a task that ends without a word
	Receipt   bool       `json:",omitempty"`
	End       *ending    `json:",omitempty"`
}

type header struct {
	Name []byte // not every file name is UTF-8
	Size int64
	Mode fs.FileMode
	Time time.Time
}

type ending struct{ Error string }

// sender may be used by several goroutines. Its first error stays.
type sender struct {
	lock sync.Mutex
	to   *bufio.Writer
	err  error
}

func newSender(to io.Writer) *sender { return &sender{to: bufio.NewWriterSize(to, 64<<10)} }

func (s *sender) send(m message) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.err == nil {
		s.err = errors.Join(json.NewEncoder(s.to).Encode(m), s.to.Flush())
	}
	return s.err
}

// sendFile may hold the file back until the next message, so that small files wake sshd only once.
func (s *sender) sendFile(h *header, content io.Reader) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.err == nil {
		s.err = json.NewEncoder(s.to).Encode(message{File: h})
	}
	if s.err == nil {
		_, s.err = io.CopyN(s.to, content, h.Size)
	}
	if errors.Is(s.err, io.EOF) {
		s.err = fmt.Errorf("%s shrank while it was sent", h.Name)
	}
	return s.err
}

// beat sends heartbeats until the function that it returns is called.
func (s *sender) beat() (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(heartbeat):
				_ = s.send(message{})
			}
		}
	}()
	return func() { close(done) }
}

func receive(from *bufio.Reader) (m message, err error) {
	line, err := readLine(from, maxMessage)
	if err == nil {
		err = json.Unmarshal(line, &m)
	}
	return m, err
}

func readLine(from *bufio.Reader, most int) ([]byte, error) {
	var line []byte
	for len(line) <= most {
		piece, err := from.ReadSlice('\n')
		line = append(line, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return nil, fmt.Errorf("a line is longer than %d bytes", most)
}

// watched calls a function when a read has waited for too long.
type watched struct {
	from     io.Reader
	patience time.Duration // 0 waits for ever
	giveUp   func()
}

func (w *watched) Read(data []byte) (int, error) {
	if w.patience > 0 {
		defer time.AfterFunc(w.patience, w.giveUp).Stop()
	}
	return w.from.Read(data)
}
