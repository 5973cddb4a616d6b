package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/perfrig/perfrig/internal/rundir"
)

// mask replaces names where they stand as whole words.
type mask struct {
	names   []string // the longest first
	aliases map[string]string
	counts  map[string]int
}

// structural are words of a run's own files. As names they tell nothing, and
// replacing them would break the run.
const structural = "local localhost ssh slurm user host run clean ok stopped failed timeout complete running " +
	"out collected captured executions hooks stdout stderr log json data perf perfrig counters linux"

// maskOf finds the names in a run, and adds those of this machine.
func maskOf(manifest *rundir.Manifest) (*mask, error) {
	m := &mask{aliases: map[string]string{}, counts: map[string]int{}}
	for _, host := range manifest.Hosts {
		m.addDestination(host.Name)
	}
	for _, host := range manifest.Hosts {
		for i, name := range host.Names {
			m.add([]string{"host", "user"}[min(i, 1)], name)
		}
		m.add("id", host.Fingerprint[rundir.FactHostID]) // a hash of a name is soon guessed
	}
	if spread := manifest.Spread; spread != nil {
		for _, on := range spread.On {
			_, name, _ := strings.Cut(on, ":")
			m.addDestination(name)
		}
		for _, option := range spread.Sbatch {
			if name, value, _ := strings.Cut(option, "="); slices.Contains([]string{"--account", "--mail-user", "--nodelist", "--exclude"}, name) {
				m.add("name", value)
			} else if value, short := strings.CutPrefix(option, "-A"); short {
				m.add("name", value)
			}
		}
	}
	if name, err := os.Hostname(); err == nil {
		m.add("host", name)
	}
	if account, err := user.Current(); err == nil {
		m.add("user", account.Username[strings.LastIndexByte(account.Username, '\\')+1:])
	}
	m.add("user", os.Getenv("USER"))
	m.add("user", os.Getenv("SUDO_USER"))
	text, err := json.Marshal(manifest)
	for _, home := range regexp.MustCompile(`/(?:home|Users)/([\w.-]+)`).FindAllSubmatch(text, -1) {
		m.add("user", string(home[1]))
	}
	slices.SortStableFunc(m.names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return m, err
}

// addDestination takes a host as ssh does, as in user@host:22, or a list of partitions.
func (m *mask) addDestination(name string) {
	name, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "ssh:"), "//"), "#")
	if account, host, found := strings.Cut(name, "@"); found {
		m.add("user", account)
		name = host
	}
	if strings.Count(name, ":") == 1 {
		name, _, _ = strings.Cut(name, ":")
	}
	for each := range strings.SplitSeq(name, ",") {
		m.add("host", each)
	}
}

func (m *mask) add(kind, name string) {
	const digits = "0123456789"
	if m.aliases[name] != "" || strings.Trim(name, digits) == "" || slices.Contains(strings.Fields(structural), name) {
		return
	}
	m.counts[kind]++
	forms := []string{name, rundir.Slug(name)} // as in the name of a folder
	if short, _, _ := strings.Cut(name, "."); kind == "host" {
		forms = append(forms, short)
	}
	for _, form := range forms {
		if m.aliases[form] == "" && strings.Trim(form, digits) != "" && !slices.Contains(strings.Fields(structural), form) {
			m.names, m.aliases[form] = append(m.names, form), fmt.Sprintf("%s_%d", kind, m.counts[kind])
		}
	}
}

func isWordByte(b byte) bool {
	return b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

// apply masks a line. It tries names only where a word starts, and never within an alias that it has written.
func (m *mask) apply(line []byte) []byte {
	present := slices.DeleteFunc(slices.Clone(m.names), func(name string) bool { return !bytes.Contains(line, []byte(name)) })
	if len(present) == 0 {
		return line
	}
	masked := make([]byte, 0, len(line))
	for at := 0; at < len(line); {
		found := -1
		if startsWord(line[:at]) {
			found = slices.IndexFunc(present, func(name string) bool { return standsAt(line, at, name) })
		}
		if found < 0 {
			masked, at = append(masked, line[at]), at+1
		} else {
			masked, at = append(masked, m.aliases[present[found]]...), at+len(present[found])
		}
	}
	return masked
}

// startsWord knows JSON's escapes, and the colours of a terminal.
func startsWord(before []byte) bool {
	n := len(before)
	switch {
	case n == 0:
		return true
	case !isWordByte(before[n-1]):
		return before[n-1] != '\\' || n > 1 && before[n-2] == '\\'
	case before[n-1] == 'm':
		return bytes.HasSuffix(bytes.TrimRight(before[:n-1], "0123456789;"), []byte("["))
	}
	return n > 1 && before[n-2] == '\\' || n > 5 && string(before[n-6:n-4]) == `\u`
}

// standsAt leaves the keys of JSON alone, which belong to a format and not to a person.
func standsAt(line []byte, at int, name string) bool {
	rest, found := bytes.CutPrefix(line[at:], []byte(name))
	if !found || len(rest) > 0 && isWordByte(rest[0]) {
		return false
	}
	isWord := func(r rune) bool { return r == '_' || r < 0x80 && isWordByte(byte(r)) }
	isKey := bytes.HasSuffix(bytes.TrimRightFunc(line[:at], isWord), []byte(`"`)) && bytes.HasPrefix(bytes.TrimLeftFunc(rest, isWord), []byte(`":`))
	return !isKey
}

// copy masks a text file, also within the compression that perfrig gave it.
func (m *mask) copy(to io.Writer, source string) error {
	if !strings.HasSuffix(source, rundir.CompressedSuffix) {
		return m.copyLines(to, source)
	}
	compressed, err := zstd.NewWriter(to, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	return errors.Join(m.copyLines(compressed, source), compressed.Close())
}

func (m *mask) copyLines(to io.Writer, source string) error {
	return withContent(source, func(content io.Reader) error {
		for lines := bufio.NewReader(content); ; {
			line, readErr := lines.ReadBytes('\n')
			if _, err := to.Write(m.apply(line)); err != nil || errors.Is(readErr, io.EOF) {
				return err
			} else if readErr != nil {
				return readErr
			}
		}
	})
}

// isText looks at the whole file for a zero byte, which UTF-16, gzip and binary formats all have.
func isText(source string) (text bool, err error) {
	err = withContent(source, func(content io.Reader) error {
		for block := make([]byte, 32<<10); ; {
			n, err := content.Read(block)
			if bytes.IndexByte(block[:n], 0) >= 0 {
				return nil
			} else if err != nil {
				text = errors.Is(err, io.EOF)
				return nil
			}
		}
	})
	return text, err
}

func withContent(source string, use func(io.Reader) error) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	if !strings.HasSuffix(source, rundir.CompressedSuffix) {
		return use(file)
	}
	content, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}
