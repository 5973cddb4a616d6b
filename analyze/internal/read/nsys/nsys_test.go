package nsys

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

// SQLite reads the bytes. What is ours to survive is any value in a row.
func FuzzAKernelIsReadAsItIsOrSkipped(f *testing.F) {
	f.Add(int64(100), int64(250), int64(1<<24), "gemm")
	f.Add(int64(250), int64(100), int64(-1), "")
	f.Add(int64(-1<<63), int64(1<<63-1), int64(1<<62), "cuLaunch_v7000")
	f.Fuzz(func(t *testing.T, start, end, process int64, name string) {
		path := filepath.Join(t.TempDir(), "report.sqlite")
		database, err := sql.Open("sqlite", path)
		testenv.Must(t, err)
		_, err = database.ExecContext(t.Context(), `
			CREATE TABLE StringIds (id, value);
			CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, globalPid, correlationId, demangledName);
			INSERT INTO StringIds VALUES (1, ?4);
			INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (10, 20, 0, 7, 0, 1, 2), (?1, ?2, 1, 7, ?3, NULL, 1)`,
			start, end, process, name)
		testenv.Must(t, err)
		testenv.Must(t, database.Close())
		trace, err := Read(t.Context(), path)
		testenv.Must(t, err)
		if len(trace.Devices)+trace.Skipped != 2 {
			t.Fatalf("%d devices, and %d rows skipped", len(trace.Devices), trace.Skipped)
		}
		for _, device := range trace.Devices[1:] {
			if got := device.Operations[0]; got.Start != start || got.End != end || end < start {
				t.Errorf("got %+v", got)
			}
		}
	})
}
