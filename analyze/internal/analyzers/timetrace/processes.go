package timetrace

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/ninja"
	"github.com/perfrig/perfrig/analyze/internal/read/recording"
	"github.com/perfrig/perfrig/analyze/internal/read/switches"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
)

// capturedFile gives a file of the capture wall if the execution was recorded as a build, or else nil.
func capturedFile(execution *analyzer.Execution, name string) *analyzer.File {
	if !execution.Captures("time-trace") {
		return nil
	}
	file, _ := lists.Find(execution.All, func(file *analyzer.File) bool { return file.Name == analyzer.Captured(name) })
	return file
}

// processSteps takes the steps of any build tool from the processes that it started. It may give nil.
func processSteps(ctx context.Context, execution *analyzer.Execution) (*steps, error) {
	records, lines := capturedFile(execution, rundir.SwitchesFile), capturedFile(execution, rundir.WallFile)
	clock := execution.Clock()
	if records == nil || lines == nil || clock == nil {
		return nil, nil
	}
	text, err := lines.Open()
	if err != nil {
		return nil, err
	}
	defer text.Close()
	r, err := recording.Open(records.Disk(), recording.Options{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	read, err := switches.Read(ctx, r, text)
	switch {
	case err != nil:
		return nil, err
	case read.Full || read.Cut != nil || r.Cut != nil || r.Lost > 0:
		return nil, errors.New("the record of the build's processes is not complete")
	case len(read.Processes) == 0:
		return nil, nil
	}
	return stepsOf(read.Schedule, clock), nil
}

func stepsOf(schedule *observed.Schedule, clock *observed.Clock) *steps {
	s := &steps{Run: ninja.Run{Origin: clock.Wall}, folder: ".", onPath: map[int]int64{}}
	// A process comes after its parent in the list.
	drivers := map[*observed.Process]bool{}
	for _, p := range slices.Backward(schedule.Processes) {
		drivers[p] = drivers[p] || len(p.Children) > 0 && (p.Parent == nil || isBuildTool(p))
		drivers[p.Parent] = drivers[p.Parent] || drivers[p]
	}
	stepOf := map[*observed.Process]int{}
	for _, p := range schedule.Processes {
		if at, inStep := stepOf[p.Parent]; inStep {
			stepOf[p] = at
		} else if !drivers[p] && (p.Exited || p.Parent == nil) { // a server that outlives the build is no step
			stepOf[p] = len(s.Steps)
			s.Steps = append(s.Steps, ninja.Step{
				Outputs: []string{stepName(p)}, Start: p.Start - clock.Monotonic, End: p.End - clock.Monotonic,
			})
		}
	}
	if len(s.Steps) == 0 {
		return nil
	}
	s.Schedule = s.Run.Schedule()

	observed.NewWakers(schedule).Path(schedule.Last(), schedule.Window, func(part observed.Step) {
		if at, inStep := stepOf[part.Life.Process]; inStep {
			if s.onPath[at] == 0 {
				s.path = append(s.path, at)
			}
			whole := observed.Window{Start: clock.Monotonic + s.Steps[at].Start, End: clock.Monotonic + s.Steps[at].End}
			s.onPath[at] += max(part.Intersect(whole).Duration(), 1)
		}
	})
	// The tool also waits a moment for each step that it starts.
	s.path = slices.DeleteFunc(s.path, func(i int) bool {
		return s.onPath[i] < s.Steps[i].Duration()/4 && percent(s.onPath[i], s.Elapsed) < 1
	})
	slices.Sort(s.path)
	for _, i := range s.path {
		s.pathTime += s.onPath[i]
	}
	return s
}

// isBuildTool knows one by its name, or else by its running several jobs side by side.
func isBuildTool(p *observed.Process) bool {
	tools := strings.Fields("make gmake bmake ninja samu cargo go meson scons bazel buck2 zig")
	if slices.Contains(tools, p.LastProgram().Name) {
		return true
	}
	// The children of a pipeline start together. A job starts when another has ended, while a third goes on.
	firstEnd, lastEnd := p.Children[0].End, p.Children[0].End
	jobs := 0
	for _, child := range p.Children[1:] {
		if firstEnd <= child.Start && child.Start < lastEnd {
			jobs++
		}
		firstEnd, lastEnd = min(firstEnd, child.End), max(lastEnd, child.End)
	}
	return jobs >= 2 && !isShell(p)
}

func isShell(p *observed.Process) bool {
	return slices.Contains([]string{"sh", "dash", "bash", "ash", "zsh"}, p.LastProgram().Name)
}

// stepName is what a step makes, where its command says so, and else that command.
func stepName(p *observed.Process) string {
	program := p.LastProgram()
	if script := valueOf(program.Command, "-c"); script != "" && isShell(p) && len(p.Children) > 0 {
		longest := slices.MaxFunc(p.Children, func(a, b *observed.Process) int {
			return cmp.Compare(a.End-a.Start, b.End-b.Start)
		})
		return cmp.Or(outputOf(longest.LastProgram().Command), script)
	}
	return cmp.Or(outputOf(program.Command), program.Brief())
}

func valueOf(command []string, flag string) string {
	at := slices.Index(command, flag)
	if at < 0 || at+1 == len(command) {
		return ""
	}
	return command[at+1]
}

func outputOf(command []string) string {
	if crate := valueOf(command, "--crate-name"); crate != "" && crate != "___" { // cargo's name for a probe
		source := slices.IndexFunc(command, func(word string) bool { return strings.HasSuffix(word, ".rs") })
		if source >= 0 {
			// A package's library, program and build script may share a name with each other, or with others'.
			parts := strings.Split(command[source], "/")
			return crate + " (" + path.Join(parts[max(len(parts)-3, 0):]...) + ")"
		}
		return crate
	}
	if len(command) > 0 && path.Base(command[0]) == "compile" { // Go's, whose output has a temporary name
		return valueOf(command, "-p")
	}
	if output := valueOf(command, "-o"); output != "/dev/null" && output != "-" {
		return output
	}
	return ""
}
