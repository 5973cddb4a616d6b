// Package fingerprint describes a host by reading its /sys, /proc and /etc.
//
// It is on the path of every run, so it starts no program, not even a vendor's
// tool, and it never blocks on a device. Reports get shared, so it leaves out
// whatever names a machine or a person. A fact that the host lacks is left out;
// it is never guessed, and never taken from this host when a copy is being read.
package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/common"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
)

// source is a host, or a copy of its files.
type source struct {
	fs.FS
	root string
	live bool // it is the host on which this process runs
}

func newSource(root string) source {
	root = filepath.Clean(cmp.Or(root, "/"))
	return source{FS: os.DirFS(root), root: root, live: root == filepath.Clean("/")}
}

// context points gopsutil at the source, whatever HOST_PROC and the like say.
func (s source) context() context.Context {
	return context.WithValue(context.Background(), common.EnvKey, common.EnvMap{
		common.HostProcEnvKey: filepath.Join(s.root, "proc"),
		common.HostSysEnvKey:  filepath.Join(s.root, "sys"),
		common.HostEtcEnvKey:  filepath.Join(s.root, "etc"),
	})
}

func (s source) word(path string) string { return topology.Word(s, path) }

func (s source) names(dir string) []string { return topology.Names(s, dir) }

func (s source) exists(path string) bool {
	_, err := fs.Stat(s.FS, path)
	return err == nil
}

// sheet collects the facts.
type sheet struct {
	source
	facts, unreadable map[string]string
}

// Read returns the facts of the host under root, and why some could not be read.
func Read(root, dir string) (facts, unreadable map[string]string) {
	s := &sheet{source: newSource(root), facts: map[string]string{}, unreadable: map[string]string{}}
	machine, err := topology.Read(s)
	if err != nil {
		s.unreadable[rundir.FactCPUCount] = err.Error()
	} else {
		s.cpus(machine)
		s.cpuSettings(machine)
	}
	s.settings()
	s.system()
	s.workloadView(machine, dir)
	s.accelerators()
	return s.facts, s.unreadable
}

// set records a fact, unless it is empty.
func (s *sheet) set(name string, value any) {
	if text := fmt.Sprint(value); text != "" {
		s.facts[name] = strings.ToValidUTF8(text, "?")
	}
}

// fail records why a fact is missing, unless the host simply lacks it.
func (s *sheet) fail(name string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.unreadable[name] = err.Error()
	}
}

// copy records the content of a file.
func (s *sheet) copy(name, path string) {
	text, err := topology.Text(s, path)
	s.fail(name, err)
	s.set(name, text)
}

// distinct lists the values in order, each once, leaving out zero values.
func distinct[V cmp.Ordered](values []V) string {
	var words []string
	var zero V
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		if value != zero {
			words = append(words, fmt.Sprint(value))
		}
	}
	return strings.Join(words, ",")
}

// each picks one field of every item.
func each[T, V any](items []T, field func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = field(item)
	}
	return values
}
