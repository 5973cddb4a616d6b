// Command goplant plants a cause of wall time in a Go program, as plant.c does in C.
package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

const rounds, pause = 10, 30 * time.Millisecond

//go:noinline
func nap() {
	wanted := syscall.NsecToTimespec(int64(pause))
	for syscall.Nanosleep(&wanted, &wanted) == syscall.EINTR {
	}
}

//go:noinline
func retry() { time.Sleep(pause) }

// heartbeat is a decoy. The program ends in the middle of one of its sleeps.
func heartbeat() {
	for {
		time.Sleep(4 * pause)
	}
}

// bystander is a decoy too.
//
//go:noinline
func bystander() {
	for sum := 0; ; sum++ {
		spun = sum
	}
}

var spun int

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func overSocket() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for client := must(listener.Accept()); must(client.Read(make([]byte, 1))) == 1; {
			retry()
			must(client.Write([]byte("x")))
		}
	}()
	server := must(net.Dial("tcp", listener.Addr().String()))
	for range rounds {
		must(server.Write([]byte("x")))
		must(server.Read(make([]byte, 1)))
	}
}

func overCondition() {
	changed, ready := sync.NewCond(new(sync.Mutex)), 0
	go func() {
		for range rounds {
			retry()
			changed.L.Lock()
			ready++
			changed.L.Unlock()
			changed.Signal()
		}
	}()
	changed.L.Lock()
	for ready < rounds {
		changed.Wait()
	}
}

func main() {
	go func() { select {} }()
	cause := "main.retry"
	switch os.Args[1] {
	case "syscall":
		cause = "main.nap"
		for range rounds {
			nap()
		}
	case "sleep":
		go heartbeat()
		go bystander()
		for range rounds {
			retry()
		}
	case "mutex":
		cause = "main.nap"
		var mutex sync.Mutex
		for range rounds {
			mutex.Lock()
			go func() {
				nap()
				mutex.Unlock()
			}()
		}
		mutex.Lock()
	case "condition":
		go heartbeat()
		overCondition()
	case "timer": // no goroutine sleeps for this one
		go heartbeat()
		<-time.After(rounds * pause)
	case "socket":
		overSocket()
	}
	fmt.Println("truth", cause, int64(rounds*pause))
}
