package hostsetup_test

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/testenv"
	"github.com/perfrig/perfrig/internal/topology/hosttest"
)

func TestEnterRefusesAnUnknownRequest(t *testing.T) {
	session, err := hostsetup.Begin([]hostsetup.Request{{}}, hostsetup.Options{DryRun: true})
	testenv.Must(t, err)
	defer session.Close()
	for request, known := range map[int]bool{-1: false, 0: true, 1: false} {
		if _, _, err := session.Enter(request); (err == nil) != known {
			t.Errorf("request %d: %v", request, err)
		}
	}
}

func TestACopyThatIsReadOnlySaysSo(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can write anywhere")
	}
	root := t.TempDir()
	hosttest.Write(t, root, map[string]string{"proc/sys/kernel/nmi_watchdog": "1", "sys/devices/system/cpu/online": "0"})
	testenv.Must(t, os.Chmod(root, 0o555))
	t.Cleanup(func() { testenv.Must(t, os.Chmod(root, 0o755)) })
	_, err := hostsetup.Setup(t.Context(), []hostsetup.Setting{{Name: "nmi_watchdog", Value: "off"}}, hostsetup.Options{Root: root})
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}
