package capture_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/perfrig/perfrig/capture"
)

func ExampleNewRecorder() {
	_, err := capture.NewRecorder([]capture.Capture{{Name: "samples", Options: map[string]any{"rates": 99}}})
	fmt.Println(err)
	// Output: capture samples: unknown option "rates"; did you mean "rate"?
}

// The zero Host is this machine. This one is a copy of a single file of another.
func ExampleHost_Conditions() {
	root, err := os.MkdirTemp("", "host")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	_ = os.Mkdir(filepath.Join(root, "proc"), 0o777)
	_ = os.WriteFile(filepath.Join(root, "proc/loadavg"), []byte("0.25 0.50 1.00 1/200 4242\n"), 0o666)

	fmt.Println(capture.Host{Root: root}.Conditions()["load_1m"])
	// Output: 0.25
}
