package capture_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/perfrig/perfrig/capture"
)

// A program counts an event of its own. Where the host forbids that, the event
// is listed as unavailable, with the reason.
func ExampleRecorder() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "execution")
	check(err)
	defer os.RemoveAll(folder)

	recorder, err := capture.NewRecorder([]capture.Capture{{Name: "counters", Options: map[string]any{"events": []any{"page-faults"}}}})
	check(err)
	defer recorder.Close()
	check(recorder.Prepare(ctx, &capture.Execution{Folder: folder}))
	check(recorder.Attach(capture.Target{PID: os.Getpid(), Running: true}))
	// The work to be measured goes here.
	recorder.Halt()
	fields, err := recorder.Collect(ctx)
	check(err)

	var captured struct {
		Counters    []struct{ Event string }
		Unavailable []struct{ Name string }
	}
	check(json.Unmarshal(fields, &captured))
	fmt.Println(len(captured.Counters)+len(captured.Unavailable), "event")
	// Output: 1 event
}
