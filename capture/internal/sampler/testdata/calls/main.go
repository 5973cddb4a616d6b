// Command calls has heavy and light call short functions in the ratio 3:1, so
// that many samples fall into prologues and epilogues.
package main

import (
	"os"
	"strconv"
)

var sink uint64

//go:noinline
func leaf() { sink++ }

//go:noinline
func between() { leaf() }

//go:noinline
func heavy() {
	between()
	between()
	between()
}

//go:noinline
func light() { between() }

//go:noinline
func work(rounds int) {
	for range rounds {
		heavy()
		light()
	}
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	work(rounds)
}
