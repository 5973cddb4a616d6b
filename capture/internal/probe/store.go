package probe

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/perfrig/perfrig/internal/rundir"
)

// StoreJSON writes a capture's record into an execution's folder.
func StoreJSON(folder, name string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	dir := filepath.Join(folder, rundir.CapturedDir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return rundir.Replace(filepath.Join(dir, name), data)
}
