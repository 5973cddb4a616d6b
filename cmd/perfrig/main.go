// Command perfrig runs a workload from a recipe, records what happened and explains it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/internal/version"
)

// Exit statuses, beside those of a gate, which are analyze.Status.
const (
	exitInterrupted = 130
	exitUsage       = 2
	exitFailed      = 1
)

// exitStatus ends a command whose report has already given the reason.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := interruptible()
	defer stop()

	err := rootCommand(os.Args[1:]...).ExecuteContext(ctx)
	if err != nil { // it may quote an argument
		err = secret.OfCommand(os.Args[1:], os.Environ()).HideInError(err)
	}
	var status exitStatus
	switch {
	case ctx.Err() != nil:
		if err != nil && !errors.Is(err, context.Canceled) && !errors.As(err, &status) {
			say("perfrig: %v", err)
		}
		return exitInterrupted
	case errors.As(err, &status):
		return int(status)
	case err != nil:
		say("perfrig: %v", err)
		return exitUsage
	}
	return 0
}

// The headings under which the help lists the commands.
const (
	measure    = "Measure"
	understand = "Understand" // these only read
	manage     = "Manage"
)

type command struct {
	name, heading string
	build         func() *cobra.Command
}

func commands() []command {
	return []command{
		{"profile", measure, profileCommand},
		{"bench", measure, benchCommand},
		{"run", measure, runCommand},
		{"bisect", measure, bisectCommand},
		{"analyze", understand, analyzeCommand},
		{"compare", understand, compareCommand},
		{"history", understand, historyCommand},
		{"explain", understand, explainCommand},
		{"export", understand, exportCommand},
		{"recipes", manage, recipesCommand},
		{"runs", manage, runsCommand},
		{"host", manage, hostCommand},
		{"workloads", manage, workloadsCommand},
		{"remote", manage, remoteCommand},
	}
}

// rootCommand builds only the command that the arguments begin with, if they begin with one.
// Defining the flags of all would take a tenth of a short run.
func rootCommand(args ...string) *cobra.Command {
	cobra.EnableCommandSorting = false // cobra sorts for good at the first look at a list of commands
	root := &cobra.Command{
		Use:   "perfrig",
		Short: "Run a workload, record what happened, and explain it",
		Long: `perfrig runs a workload, records what happened, and explains it. Each run is
kept under ./perfrig-runs, where latest names the newest and latest~1 the one
before.`,
		Example: `  perfrig run demo                        # see a report; needs nothing else
  perfrig profile -- ./app input.txt      # where does the time go?
  perfrig bench './old data' './new data' # which is faster?
  perfrig run build-time -- make -j8      # why is the build slow?
  perfrig analyze perf.data               # explain a file that you have
  perfrig recipes new app.yaml -- ./app   # start a recipe of your own`,
		Version:           version.Long(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: prepareHost,
	}
	root.SetFlagErrorFunc(flagError)
	root.Flags().Bool("version", false, "print the version and the commit")
	wanted := commands()
	if at := slices.IndexFunc(wanted, func(c command) bool { return len(args) > 0 && c.name == args[0] }); at >= 0 {
		wanted = wanted[at : at+1]
	}
	for _, c := range wanted {
		cmd := c.build()
		cmd.GroupID = c.heading
		if c.heading == understand {
			endPromptly(cmd)
		}
		if !root.ContainsGroup(c.heading) {
			root.AddGroup(&cobra.Group{ID: c.heading, Title: c.heading})
		}
		root.AddCommand(cmd)
	}
	addCompletion(root)
	addHelp(root)
	return root
}
