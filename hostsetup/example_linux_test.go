package hostsetup_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/perfrig/perfrig/hostsetup"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// madeUpHost is the /sys and /proc of a machine with one CPU, and its watchdog on.
func madeUpHost() (root string) {
	root, err := os.MkdirTemp("", "host")
	check(err)
	for name, value := range map[string]string{
		"sys/devices/system/cpu/online": "0", "sys/devices/system/cpu/present": "0", "proc/sys/kernel/nmi_watchdog": "1",
	} {
		check(os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o755))
		check(os.WriteFile(filepath.Join(root, name), []byte(value+"\n"), 0o644))
	}
	return root
}

func printWatchdog(root string) {
	value, err := os.ReadFile(filepath.Join(root, "proc/sys/kernel/nmi_watchdog"))
	check(err)
	fmt.Printf("watchdog: %s", value)
}

func ExampleSetup() {
	host := hostsetup.Options{Root: madeUpHost()}
	defer os.RemoveAll(host.Root)

	result, err := hostsetup.Setup(context.Background(), []hostsetup.Setting{{Name: "nmi_watchdog", Value: "off"}}, host)
	check(err)
	fmt.Println(result.Knobs[0].Name, "is", result.Knobs[0].Effective)
	printWatchdog(host.Root)

	_, err = hostsetup.Restore(host)
	check(err)
	printWatchdog(host.Root)
	// Output:
	// nmi_watchdog is off
	// watchdog: 0
	// watchdog: 1
}

func ExampleSession() {
	root := madeUpHost()
	defer os.RemoveAll(root)

	session, err := hostsetup.Begin([]hostsetup.Request{
		{Series: "as it is"},
		{Series: "quiet", Settings: []hostsetup.Setting{{Name: "nmi_watchdog", Value: "off"}}},
	}, hostsetup.Options{Root: root})
	check(err)
	for request := range 2 {
		_, _, err := session.Enter(request)
		check(err)
		printWatchdog(root)
	}
	knobs, _ := session.Review()
	fmt.Println(knobs[0].Name, "for", knobs[0].Series)
	check(session.Close())
	printWatchdog(root)
	// Output:
	// watchdog: 1
	// watchdog: 0
	// nmi_watchdog for [quiet]
	// watchdog: 1
}

func ExampleCheckKnob() {
	fmt.Println(hostsetup.CheckKnob("frequency", "2.4GHz"))
	fmt.Println(hostsetup.CheckKnob("smt", "half") != nil)
	// Output:
	// <nil>
	// true
}
