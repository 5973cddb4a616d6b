// Command split has heavy and light call one leaf, in the ratio 3:1. The leaf
// has no frame, so frame pointers alone show neither caller.
package main

var sink uint64 = 1

//go:noinline
func leaf() {
	x := sink
	for range 300000 {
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
	for range 200 {
		heavy()
		light()
	}
}
