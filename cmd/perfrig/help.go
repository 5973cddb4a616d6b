package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The help is laid out for helpWidth. Descriptions start at these columns.
const (
	helpWidth     = 80
	commandColumn = 14
	flagColumn    = 28
)

// Annotations of a flag.
const (
	headingNote  = "heading"  // under which the help lists it
	valueNote    = "value"    // what its value is called, if its text does not say
	analyzerNote = "analyzer" // only the help of analyze describes it
)

// addFlags adds flags that the help lists under one heading.
func addFlags(cmd *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	flags := &pflag.FlagSet{}
	define(flags)
	flags.VisitAll(func(flag *pflag.Flag) { _ = flags.SetAnnotation(flag.Name, headingNote, []string{heading}) })
	cmd.Flags().AddFlagSet(flags)
}

func addTextFlag(flags *pflag.FlagSet, name, letter, value, help string) {
	flags.StringP(name, letter, "", help)
	_ = flags.SetAnnotation(name, valueNote, []string{value})
}

// addHelp gives every command the same layout, and examples to those that cobra brings.
func addHelp(root *cobra.Command) {
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { writeHelp(cmd.OutOrStdout(), cmd) })
	root.SetHelpCommand(&cobra.Command{
		Use:     "help [COMMAND…]",
		Short:   "Describe a command",
		Example: "  perfrig help run\n  perfrig help host setup",
		RunE: func(_ *cobra.Command, args []string) error {
			cmd, rest, err := root.Find(args)
			if err != nil || len(rest) > 0 {
				return fmt.Errorf("there is no command %q; perfrig --help lists them", strings.Join(args, " "))
			}
			return cmd.Help()
		},
	})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print the script that makes a shell complete perfrig's words"
	completion.Long = "Print the script with which a shell completes commands, flags, recipes, knobs\nand runs."
	completion.Example = "  source <(perfrig completion bash)\n  perfrig completion zsh > \"${fpath[1]}/_perfrig\""
	examples := map[string]string{
		"bash":       "  source <(perfrig completion bash)\n  perfrig completion bash > ~/.local/share/bash-completion/completions/perfrig",
		"zsh":        "  source <(perfrig completion zsh)\n  perfrig completion zsh > \"${fpath[1]}/_perfrig\"",
		"fish":       "  perfrig completion fish | source\n  perfrig completion fish > ~/.config/fish/completions/perfrig.fish",
		"powershell": "  perfrig completion powershell | Out-String | Invoke-Expression",
	}
	needs := map[string]string{"bash": ". It needs the package bash-completion.", "zsh": ". It needs compinit."}
	for _, shell := range completion.Commands() {
		shell.Short, shell.Example = "Print the script for "+shell.Name(), examples[shell.Name()]
		shell.Long = shell.Short + cmp.Or(needs[shell.Name()], ".")
	}
}

func writeHelp(w io.Writer, cmd *cobra.Command) {
	fmt.Fprintln(w, strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")))
	cmd.InitDefaultHelpFlag()
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "\nUsage:\n  %s COMMAND [flags]\n", cmd.CommandPath())
	} else {
		fmt.Fprintf(w, "\nUsage:\n  %s\n", cmd.UseLine())
	}
	fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	writeCommands(w, cmd)
	writeFlags(w, cmd)
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "\n%s COMMAND --help gives a command's flags and examples.\n", cmd.CommandPath())
	}
	if !cmd.HasParent() {
		fmt.Fprintln(w, "\nExit status: 0 done, 1 a workload failed, 2 bad usage or input, 3 a limit was\nexceeded, 4 not comparable, 130 interrupted.")
	}
}

func writeCommands(w io.Writer, cmd *cobra.Command) {
	last := ""
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		if heading := cmp.Or(sub.GroupID, last, "Commands"); heading != last {
			fmt.Fprintf(w, "\n%s:\n", heading)
			last = heading
		}
		writeEntry(w, sub.Name(), sub.Short, commandColumn)
	}
}

// writeFlags lists a command's own flags first, and the others as they were added.
func writeFlags(w io.Writer, cmd *cobra.Command) {
	const own = "Flags"
	headings, listed := []string{own}, map[string][]*pflag.Flag{}
	var analyzers []string
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		switch heading := append(flag.Annotations[headingNote], own)[0]; {
		case flag.Hidden || flag.Name == "help":
		case flag.Annotations[analyzerNote] != nil && cmd.Name() != "analyze":
			analyzers = append(analyzers, "--"+flag.Name)
		default:
			listed[heading] = append(listed[heading], flag)
			if !slices.Contains(headings, heading) {
				headings = append(headings, heading)
			}
		}
	})
	for _, heading := range headings {
		if len(listed[heading]) > 0 {
			fmt.Fprintf(w, "\n%s:\n", heading)
		}
		for _, flag := range listed[heading] {
			name, help := describeFlag(flag)
			writeEntry(w, name, help, flagColumn)
		}
	}
	if len(analyzers) > 0 {
		fmt.Fprintln(w, "\nFor the analyzers, as in perfrig analyze --help:")
		writeEntry(w, "", strings.Join(analyzers, " "), 2)
	}
}

func describeFlag(flag *pflag.Flag) (name, help string) {
	value, help := pflag.UnquoteUsage(flag)
	letter := "    "
	if flag.Shorthand != "" {
		letter = "-" + flag.Shorthand + ", "
	}
	return strings.TrimSuffix(letter+"--"+flag.Name+" "+append(flag.Annotations[valueNote], value)[0], " "), help
}

// writeEntry wraps text that starts at a column, beside a name or below a long one.
func writeEntry(w io.Writer, name, text string, column int) {
	line := "  " + name
	if name != "" && utf8.RuneCountInString(line)+2 > column {
		fmt.Fprintln(w, line)
		line = ""
	}
	line = fmt.Sprintf("%-*s", column-1, strings.TrimRight(line, " "))
	for _, word := range strings.Fields(text) {
		if utf8.RuneCountInString(line+" "+word) > helpWidth {
			fmt.Fprintln(w, line)
			line = strings.Repeat(" ", column-1)
		}
		line += " " + word
	}
	fmt.Fprintln(w, line)
}
