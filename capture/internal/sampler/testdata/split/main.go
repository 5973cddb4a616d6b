// Command split has heavy and light call one leaf, in the ratio 3:1. The leaf
// has no frame, so frame pointers alone show neither caller.
package main

var sink uint64 = 1

// steps varies, as rounds of one length could keep step with the samples.
var steps int

//go:noinline
func leaf() {
	x := sink
	for range steps {
		x = x*31 + x>>7
	}
	sink = x
}

//go:noinline
func heavy() {
	leaf()
	leaf()
	leaf()
}

//go:noinline
func light() { leaf() }

func main() {
	for i := range 200 {
		steps = 200000 + i*7919%201*1000
		heavy()
		light()
	}
}
