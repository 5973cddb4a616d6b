package shell

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/testenv"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// fill puts words in the place of each § of a script.
func fill(script string, words ...template.Word) template.Filled {
	var filled template.Filled
	for i, text := range strings.Split(script, "§") {
		if i > 0 {
			filled = append(filled, template.Segment{Filled: true, Words: words})
		}
		filled = append(filled, template.Segment{Text: text})
	}
	return filled
}

// places pairs scripts with what they print; § is the value in both.
func places() [][2]string {
	return [][2]string{
		{`printf '<%s>' §`, "<§>"},
		{`printf '<%s>' a§b "a§b" 'a§b'`, "<a§b><a§b><a§b>"},
		{`env printf '<%s>' a§b "a\"§b" 'a§b' \§`, `<a§b><a"§b><a§b><\§>`},
		{`printf '<%s>' "$(printf %s §. "§.")"`, "<§.§.>"},
		{"printf '<%s>' \"`printf %s §. '§.'`\"", "<§.§.>"},
		{`printf '<%s>' "${none:-§}" ${none:-a§}`, "<§><a§>"},
		{`v=§; printf '<%s>' "$v§" "$§" \§ "\§"`, `<§§><$§><\§><\§>`},
		{`printf '<%s>' §>&1 # §`, "<§>"},
		{"# §\ncat <<END\n'§' \"§\" $§\nEND", "'§' \"§\" $§\n"},
		{"cat <<'END'\n<§>\nEND", "<§>\n"},
		{`case a§ in a§) printf same;; esac`, "same"},
		{`for v in §; do printf '<%s>' "$v"; done`, "<§>"},
	}
}

func output(shell, dir string, command resolved.Command, out string) (string, error) {
	args := command.Expand(resolved.Given{Out: out})
	if args[0] == "/bin/sh" {
		args[0] = shell
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), resolved.OutVariable+"="+out)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func TestRealShellsSeeEachValueAsText(t *testing.T) {
	shells, dir := []string{testenv.Program(t, "sh"), testenv.Program(t, "bash")}, t.TempDir()
	bits := rapid.SampledFrom([]string{"'", `"`, `\`, "$v", "$(echo x)", "`", " ", "\n", ";", "*", "~", "#", "}", ")", "1", "a", "é", "{{out}}"})
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(bits, 0, 6).Draw(t, "value"), "")
		place, shell := rapid.SampledFrom(places()).Draw(t, "place"), rapid.SampledFrom(shells).Draw(t, "shell")
		word := template.Plain(value)
		if !strings.Contains(place[0], "<<'") && rapid.Bool().Draw(t, "given") {
			word = template.Word{{Given: resolved.Out}}
		}
		command, err := Command(fill(place[0], word), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := output(shell, dir, command, value); err != nil || got != strings.ReplaceAll(place[1], "§", value) {
			t.Fatalf("%q printed %q (%v)", command, got, err)
		}
	})
}

func TestArgumentsReachTheLastCommand(t *testing.T) {
	shell := testenv.Program(t, "sh")
	for _, script := range []string{
		"env printf '<%s>'", "true && printf '<%s>' # comment\n", "printf '<%s>' 2>&1;", "printf '<%s>' <<END\ntext\nEND\n",
		`for v in "$@"; do printf '<%s>' "$v"; done`, "true\nprintf \\\n '<%s>'",
	} {
		command, err := Command(fill(script), []template.Word{template.Plain("a b"), template.Plain("$c")})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := output(shell, t.TempDir(), command, ""); err != nil || got != "<a b><$c>" {
			t.Errorf("%q printed %q (%v)", command, got, err)
		}
	}
}

func TestOnlyPlainWordsGoWithoutAShell(t *testing.T) {
	for script, direct := range map[string]bool{
		"true": true, "a --b=c 'd*' # e": true, "a \\\n b": true, "§ b": true,
		"cd a": false, "exit 1": false, "A=1 b": false, "a *": false, "a ~": false, `a "$b"`: false,
		"a; b": false, "a &": false, "! a": false, "a >b": false,
	} {
		command, err := Command(fill(script, template.Plain("A=1")), nil)
		if err != nil || (command[0] != "/bin/sh") != direct {
			t.Errorf("%s became %q (%v)", script, command, err)
		}
	}
}

func TestValuesThatCannotStayTextAreRefused(t *testing.T) {
	for script, value := range map[string]string{"echo $((§ + 1))": "a[1]", "cat <<'END'\n§\nEND": "a\nEND\nb", "cat <<§\n§": "a"} {
		if command, err := Command(fill(script, template.Plain(value)), nil); err == nil {
			t.Errorf("%q became %q", script, command)
		}
	}
}

func FuzzCommand(f *testing.F) {
	for _, place := range places() {
		f.Add(place[0], "a 'b")
	}
	f.Fuzz(func(t *testing.T, script, value string) {
		command, err := Command(fill(script, template.Plain(value)), []template.Word{template.Plain(value)})
		if err == nil && len(command) == 0 {
			t.Error("the argument was lost")
		}
	})
}
