package kernel

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// arch is what the generator must know of an instruction set.
type arch struct {
	name, macro string
	// counters can hold a loop's count, the best first. No instruction uses them
	// without naming them, but for rbx and the last ones.
	counters []string
	// others are the remaining registers that the loop may overwrite.
	others []string
	// scratch points to memory for loads and stores.
	scratch      string
	clearVectors []string
	set, jump    string
}

func numbered(prefix string, first, last int) []string {
	var names []string
	for n := first; n <= last; n++ {
		names = append(names, prefix+strconv.Itoa(n))
	}
	return names
}

func archOf(name string) (arch, error) {
	switch name = cmp.Or(name, runtime.GOARCH); name {
	case "amd64", "x86-64", "x86_64":
		return arch{
			name: "x86-64", macro: "__x86_64__", scratch: "rdi",
			counters:     []string{"r15", "r14", "r13", "r12", "r10", "r9", "r8", "rsi", "rbx", "r11", "rcx"},
			others:       append([]string{"rax", "rdx"}, numbered("xmm", 0, 15)...),
			clearVectors: []string{".irp n," + strings.Join(numbered("", 0, 15), ","), `pxor %xmm\n, %xmm\n`, ".endr"},
			set:          "mov $%[2]d, %%%[1]s", jump: "jmp",
		}, nil
	case "arm64", "aarch64":
		return arch{
			name: "arm64", macro: "__aarch64__", scratch: "x20",
			counters:     numbered("x", 21, 28),
			others:       slices.Concat(numbered("x", 0, 17), []string{"x30"}, numbered("v", 0, 31)),
			clearVectors: []string{".irp n," + strings.Join(numbered("", 0, 31), ","), `movi d\n, #0`, ".endr"},
			set:          "mov %s, #%d", jump: "b",
		}, nil
	}
	return arch{}, fmt.Errorf("--arch must be x86-64 or arm64, not %q", name)
}

func (a arch) isX86() bool { return a.name == "x86-64" }

// repeat counts down and goes back to label, which lies about size bytes before.
func (a arch) repeat(counter, label string, size int) []string {
	const reach = 1 << 19 // half of what arm64's conditional branch spans
	switch {
	case a.isX86():
		return []string{"dec %" + counter, "jnz " + label}
	case size < reach:
		return []string{fmt.Sprintf("subs %s, %[1]s, #1", counter), "b.ne " + label}
	}
	return []string{fmt.Sprintf("subs %s, %[1]s, #1", counter), "b.eq .+8", "b " + label}
}

// escaper keeps text as it is through a C string and an asm template.
func (a arch) escaper() *strings.Replacer {
	pairs := []string{`\`, `\\`, `"`, `\"`, "?", `\?`, "%", "%%"}
	if a.isX86() { // where these choose between dialects
		pairs = append(pairs, "{", "%{", "}", "%}", "|", "%|")
	}
	return strings.NewReplacer(pairs...)
}

func (a arch) clobbers(inUse string) string {
	names := slices.DeleteFunc(slices.Concat([]string{"cc", "memory"}, a.counters, a.others), func(name string) bool { return name == inUse })
	var lines []string
	for line := range slices.Chunk(names, 12) {
		lines = append(lines, `"`+strings.Join(line, `", "`)+`"`)
	}
	return strings.Join(lines, ",\n\t\t  ")
}

// freeRegisters finds counters that no statement names, in any width.
func (a arch) freeRegisters(statements []string, count int) ([]string, error) {
	text := strings.ToLower(strings.Join(statements, "\n"))
	free := slices.DeleteFunc(slices.Clone(a.counters), func(name string) bool {
		pattern := `\b[xw]` + name[1:] + `\b`
		if a.isX86() {
			pattern = `%` + name + `[bwd]?\b|%e?` + name[1:] + `l?\b|%` + name[1:2] + `[hl]\b`
		}
		return regexp.MustCompile(pattern).MatchString(text)
	})
	if len(free) < count {
		return nil, fmt.Errorf("the loops need %d of the registers %s, and the instructions leave %d; nest less, or use fewer registers",
			count, strings.Join(a.counters, ", "), len(free))
	}
	return free[:count], nil
}

// rotate replaces each @, @+N and @-N with a register's number for this turn.
func (a arch) rotate(statements []string, turn, registers int) ([]string, error) {
	rotated := make([]string, len(statements))
	for i, statement := range statements {
		for {
			before, after, found := strings.Cut(statement, "@")
			if !found {
				break
			}
			first, most := a.bank(strings.ToLower(before))
			if registers > most {
				return nil, fmt.Errorf("%q can rotate through %d registers, not %d", statements[i], most, registers)
			}
			offset, rest := leadingOffset(after)
			statement = before + strconv.Itoa(first+((turn+offset)%registers+registers)%registers) + rest
		}
		rotated[i] = statement
	}
	return rotated, nil
}

// bank gives the first number and the count of the registers whose name ends the text.
func (a arch) bank(text string) (first, count int) {
	switch {
	case a.isX86() && strings.HasSuffix(text, "%r"):
		return 8, 8
	case !a.isX86() && (strings.HasSuffix(text, "x") || strings.HasSuffix(text, "w")):
		return 0, 18
	}
	return 0, 32
}

func leadingOffset(text string) (offset int, rest string) {
	if text == "" || text[0] != '+' && text[0] != '-' {
		return 0, text
	}
	rest = strings.TrimLeft(text[1:], "0123456789")
	parsed, err := strconv.ParseInt(text[:len(text)-len(rest)], 10, 16)
	if err != nil {
		return 0, text
	}
	return int(parsed), rest
}

// forEachRegister repeats a statement that has an @, so that one sets up all registers.
func (a arch) forEachRegister(statements []string, registers int) ([]string, error) {
	var all []string
	for _, statement := range statements {
		for turn := 0; turn == 0 || turn < registers && strings.Contains(statement, "@"); turn++ {
			rotated, err := a.rotate([]string{statement}, turn, registers)
			if err != nil {
				return nil, err
			}
			all = append(all, rotated...)
		}
	}
	return all, nil
}
