package branches

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

const (
	idealIPC = "ideal_ipc"
	// Only the hottest few loops are simulated, since each starts two programs.
	simulatedLoops, simulatedInstructions = 5, 2000
	simulatedIterations                   = 200
	simulationTimeout                     = 10 * time.Second
)

// cpuModels gives LLVM's name for a CPU, by vendor, family and model in
// decimal or by the part number of an Arm core. The numbers are those of Linux's
// arch/x86/include/asm/intel-family.h and arch/arm64/include/asm/cputype.h.
var cpuModels = []struct{ pattern, name string }{
	{`GenuineIntel,6,(42|45)`, "sandybridge"},
	{`GenuineIntel,6,(58|62)`, "ivybridge"},
	{`GenuineIntel,6,(60|63|69|70)`, "haswell"},
	{`GenuineIntel,6,(61|71|79|86)`, "broadwell"},
	{`GenuineIntel,6,(78|94|142|158|165|166)`, "skylake"},
	{`GenuineIntel,6,85`, "skylake-avx512"},
	{`GenuineIntel,6,(125|126|140|141|167)`, "icelake-client"},
	{`GenuineIntel,6,(106|108)`, "icelake-server"},
	{`GenuineIntel,6,(143|207|173|174)`, "sapphirerapids"},
	{`GenuineIntel,6,(151|154|183|186|191|170|172)`, "alderlake"},
	{`AuthenticAMD,25,([0-9]|1[0-5]|3[2-9]|4[0-7]|6[4-9]|[78][0-9]|9[0-5])`, "znver3"},
	{`AuthenticAMD,25,[0-9]+`, "znver4"},
	{`AuthenticAMD,26,[0-9]+`, "znver5"},
	{`0x0*41.fd0c.`, "neoverse-n1"},
	{`0x0*41.fd49.`, "neoverse-n2"},
	{`0x0*41.fd40.`, "neoverse-v1"},
	{`0x0*41.fd4f.`, "neoverse-v2"},
	{`0x0*48.fd01.`, "tsv110"},
}

var triples = map[string]string{"amd64": "x86_64", "386": "i686", "arm64": "aarch64"}

func modelOf(cpuid, event string) string {
	if strings.HasPrefix(event, "cpu_atom") {
		return "gracemont"
	}
	for _, model := range cpuModels {
		if regexp.MustCompile("^" + model.pattern + "(,|$)").MatchString(cpuid) {
			return model.name
		}
	}
	return ""
}

// simulate fills in the ideal IPC of the hottest loops, or says why it does not.
// It is the only place where analysis starts a program, so the user must ask for it.
func (s *studied) simulate(ctx context.Context, cpuid string) (missing []report.Unavailable) {
	loops := lists.Filter(s.shownLoops, func(l *loop) bool {
		return !l.outer && l.path != nil && len(l.path) <= simulatedInstructions
	})
	lack := func(state report.State, reason, remedy string) []report.Unavailable {
		return []report.Unavailable{{Name: idealIPC, State: state, Reason: reason, Remedy: remedy}}
	}
	if len(loops) == 0 {
		return nil
	}
	if !s.asked.simulate {
		return lack(report.Absent, "it takes running llvm-mca", "give --"+simulateFlag.Name)
	}
	if _, err := exec.LookPath("llvm-mca"); err != nil {
		return lack(report.Unsupported, "llvm-mca is not on PATH", "install LLVM")
	}
	s.model = cmp.Or(s.asked.model, modelOf(cpuid, s.event.Name))
	if s.model == "" {
		const reason = "perfrig knows no llvm-mca model for the recorded CPU"
		return lack(report.Unsupported, reason, "name one with --"+modelFlag.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, simulationTimeout)
	defer cancel()
	for _, l := range lists.First(loops, simulatedLoops) {
		var err error
		l.ideal, err = simulatePath(ctx, l.path, triples[l.head.function.Arch()], s.model)
		if err != nil && missing == nil {
			reason := fmt.Sprintf("for the loop at %s, %v", l.head, err)
			missing = lack(report.Unsupported, reason, "use a newer LLVM, or name another model with --"+modelFlag.Name)
		}
	}
	return missing
}

func simulatePath(ctx context.Context, path []instruction, triple, model string) (float64, error) {
	var text, code strings.Builder
	for _, i := range path {
		line, _, _ := strings.Cut(i.Text, " <")
		fmt.Fprintln(&text, line)
		fmt.Fprintf(&code, "% #02x\n", i.Bytes)
	}
	// LLVM reads its own disassembly for certain, and knows more instructions.
	assembly, err := runLLVM(ctx, code.String(), "llvm-mc", "--disassemble", "-triple="+triple, "-mcpu="+model)
	if err != nil {
		assembly = text.String()
	}
	output, err := runLLVM(ctx, assembly, "llvm-mca", "-mtriple="+triple, "-mcpu="+model,
		"-iterations="+strconv.Itoa(simulatedIterations), "-all-views=false", "-summary-view")
	if err != nil {
		return 0, err
	}
	var iterations, instructions, cycles int
	summary := strings.Join(strings.Fields(output), " ")
	_, err = fmt.Sscanf(summary, "Iterations: %d Instructions: %d Total Cycles: %d",
		&iterations, &instructions, &cycles)
	if err != nil || cycles <= 0 || instructions < iterations*len(path) {
		return 0, errors.New("llvm-mca did not simulate all of the instructions")
	}
	// LLVM may count a prefix as an instruction, so the number is ours.
	return float64(iterations*len(path)) / float64(cycles), nil
}

// runLLVM fails on an error message too: LLVM skips a line that it cannot read, and exits with 0.
func runLLVM(ctx context.Context, input, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr, command.WaitDelay = strings.NewReader(input), &complaints, time.Second
	output, err := command.Output()
	switch complaint, _, _ := strings.Cut(complaints.String(), "\n"); {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s took more than %s", program, simulationTimeout)
	case err != nil && complaint == "":
		return "", fmt.Errorf("%s: %w", program, err)
	case err != nil || holds(complaints.String(), "error:", "not a recognized", "invalid instruction"):
		return "", fmt.Errorf("%s said: %s", program, complaint)
	}
	return string(output), nil
}
