package launch

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// order goes to the launcher, and has one field set.
type order struct {
	Start   *Request `json:",omitempty"`
	Release bool     `json:",omitempty"`
	End     *Ending  `json:",omitempty"`

	// Raw holds Start's path, folder, arguments and environment once more, as
	// bytes: JSON strings would mangle any that are not UTF-8.
	Raw [][]byte `json:",omitempty"`

	files []int
}

// reply answers a Start twice: with the held process, and with its result.
type reply struct {
	PID    int
	Keeper int
	Result Result
	Failed *ExecError
}

func startOrder(request *Request) *order {
	sent := *request
	sent.Path, sent.Dir, sent.Args, sent.Env = "", "", nil, nil
	o := &order{Start: &sent}
	for _, words := range [][]string{{request.Path}, {request.Dir}, request.Args, request.Env} {
		var raw bytes.Buffer
		for _, word := range words {
			raw.WriteString(word + "\x00")
		}
		o.Raw = append(o.Raw, raw.Bytes())
	}
	for _, file := range request.Files {
		o.files = append(o.files, int(file.Fd()))
	}
	return o
}

// request undoes startOrder.
func (o *order) request() *Request {
	words := func(i int) []string {
		all := strings.Split(string(o.Raw[i]), "\x00")
		return all[:len(all)-1]
	}
	o.Start.Path, o.Start.Dir, o.Start.Args, o.Start.Env = words(0)[0], words(1)[0], words(2), words(3)
	return o.Start
}

// send writes a length, which carries the file descriptors, and then the message.
func send(socket *os.File, message any, files []int) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var rights []byte
	if len(files) > 0 {
		rights = unix.UnixRights(files...)
	}
	packet := append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...)
	for len(packet) > 0 {
		n, err := unix.SendmsgN(int(socket.Fd()), packet, rights, nil, unix.MSG_NOSIGNAL)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return err
		}
		packet, rights = packet[n:], nil
	}
	return nil
}

func receive(socket *os.File, message any) (files []int, err error) {
	length, control := make([]byte, 4), make([]byte, unix.CmsgSpace(3*4))
	var n, controlSize int
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		n, controlSize, _, _, err = unix.Recvmsg(int(socket.Fd()), length, control,
			unix.MSG_CMSG_CLOEXEC|unix.MSG_WAITALL)
	}
	if err != nil {
		return nil, err
	}
	if n < len(length) {
		return nil, io.EOF
	}
	if controls, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(controls) > 0 {
		files, _ = unix.ParseUnixRights(&controls[0])
	}
	body := make([]byte, binary.LittleEndian.Uint32(length))
	if _, err := io.ReadFull(socket, body); err != nil {
		return nil, err
	}
	return files, json.Unmarshal(body, message)
}

// pollable makes a blocking file that awaitInput can wait for.
func pollable(fd int) *os.File {
	_ = unix.SetNonblock(fd, true) // only then does Go hand it to its poller
	file := os.NewFile(uintptr(fd), "launcher")
	_ = unix.SetNonblock(fd, false)
	return file
}

// awaitInput waits in Go's poller. For the first milliseconds of a blocking
// system call the runtime's monitor thread keeps waking, which would disturb
// the very start of the workload.
func awaitInput(socket *os.File) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return ready != 0
		})
	}
}
