// Package complete gives shells the words that may come next.
//
// A flag means the same in every command, so its completion goes by its name
// and no command has to ask for it. Completing only reads: a recipe's commands
// never run on a key press.
package complete

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Word is something to offer. Values are what may follow it after "=".
type Word struct {
	Text, Help string
	Values     []string
}

// Sources are the words that other packages know. Each is asked only when needed.
type Sources struct {
	Recipes, Workloads, Metrics, Formats, Exports func() []Word
	// Knobs can be set for a run, and StandingKnobs until host restore.
	Knobs, StandingKnobs func() []Word
	// RecipeText is the source of a built-in recipe, a file or a run; empty if there is none.
	RecipeText func(name string) string
}

// Install adds completion to root and every command below it.
func Install(root *cobra.Command, s Sources) {
	byCommand, byFlag := s.arguments(), s.flags()
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.HasSubCommands() {
			cmd.ValidArgsFunction = byCommand[strings.TrimPrefix(cmd.CommandPath(), root.Name()+" ")]
			if cmd.ValidArgsFunction == nil {
				cmd.ValidArgsFunction = cobra.NoFileCompletions
			}
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := byFlag[flag.Name]; complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only for a flag that has one
			}
		})
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)
}

func (s Sources) arguments() map[string]cobra.CompletionFunc {
	recipeOrRun := orFiles(func() []Word { return slices.Concat(s.Recipes(), runs()) }, ".yaml", ".yml")
	return map[string]cobra.CompletionFunc{
		"analyze": orFiles(runs), "compare": orFiles(runs), "export": orFiles(runs),
		"bench": files, "profile": files,
		"run":           first(recipeOrRun, files),
		"explain":       first(only(s.Metrics), orFiles(runs)),
		"host setup":    settings(func(*cobra.Command, []string) []Word { return s.StandingKnobs() }),
		"recipes show":  first(recipeOrRun, cobra.NoFileCompletions),
		"recipes check": recipeOrRun,
		"recipes new":   files,
		"runs pack":     first(orFiles(runs), files),
		"workloads run": first(only(s.Workloads), cobra.NoFileCompletions),
	}
}

func (s Sources) flags() map[string]cobra.CompletionFunc {
	ofRecipe := func(part func(recipe) []Word) cobra.CompletionFunc {
		return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return offer(part(s.recipeOf(cmd, args)), typed)
		}
	}
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	return map[string]cobra.CompletionFunc{
		"format": only(s.Formats), "to": only(s.Exports), "baseline": orFiles(runs),
		"order":    only(func() []Word { return Words([]string{"interleaved", "fixed"}) }),
		"host":     settings(func(*cobra.Command, []string) []Word { return s.Knobs() }),
		"set":      settings(func(cmd *cobra.Command, args []string) []Word { return s.recipeOf(cmd, args).params() }),
		"limit":    limits(s.Metrics),
		"pass":     ofRecipe(recipe.passes),
		"steps":    ofRecipe(recipe.passes),
		"workload": ofRecipe(recipe.workloads),
		"on": cobra.FixedCompletions([]string{"ssh:", "slurm:"},
			cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace),
		"root": folders,
	}
}

// Words have no help.
func Words(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i].Text = text
	}
	return words
}

func files(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

// first completes the first argument one way, and the others another.
func first(one, others cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return one(cmd, args, typed)
		}
		return others(cmd, args, typed)
	}
}

func only(words func() []Word) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return offer(words(), typed)
	}
}

// orFiles offers folders, and files with one of the endings, beside the words.
// A shell would look for files only when no word fits.
func orFiles(words func() []Word, endings ...string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		all := words()
		if fitting, _ := offer(all, typed); len(fitting) == 0 {
			return files(cmd, args, typed)
		}
		entries, _ := os.ReadDir(".")
		for _, entry := range entries {
			switch name := entry.Name(); {
			case strings.HasPrefix(name, "."):
			case entry.IsDir():
				all = append(all, Word{Text: name + "/"})
			case len(endings) == 0 || slices.Contains(endings, filepath.Ext(name)):
				all = append(all, Word{Text: name})
			}
		}
		return offer(all, typed)
	}
}

// settings completes NAME=VALUE: first the name, then its values. A word with
// no "=" in it, such as stable, stands alone.
func settings(words func(*cobra.Command, []string) []Word) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		all := words(cmd, args)
		name, _, hasValue := strings.Cut(typed, "=")
		if !hasValue {
			return offer(all, typed)
		}
		var values []Word
		for _, word := range all {
			for _, value := range word.Values {
				if word.Text == name+"=" {
					values = append(values, Word{Text: word.Text + value})
				}
			}
		}
		return offer(values, typed)
	}
}

// limits completes METRIC:KIND=, first the metric and then the kind.
func limits(metrics func() []Word) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var words []Word
		if metric, _, hasKind := strings.Cut(typed, ":"); hasKind {
			words = Words([]string{metric + ":worse_by=", metric + ":max=", metric + ":min="})
		} else {
			for _, metric := range metrics() {
				words = append(words, Word{Text: metric.Text + ":"})
			}
		}
		fitting, directive := offer(words, typed)
		return fitting, directive | cobra.ShellCompDirectiveNoSpace
	}
}

// offer keeps the words that go on from what was typed. Names come from files,
// so one with a control character is left out: it would reach the terminal.
func offer(words []Word, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var fitting []cobra.Completion
	directive := cobra.ShellCompDirectiveNoFileComp
	for _, word := range words {
		if !strings.HasPrefix(word.Text, typed) || strings.ContainsFunc(word.Text, unicode.IsControl) {
			continue
		}
		if strings.HasSuffix(word.Text, "=") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		if help := strings.Join(strings.FieldsFunc(word.Help, unicode.IsControl), " "); help != "" {
			word.Text = cobra.CompletionWithDesc(word.Text, help)
		}
		fitting = append(fitting, word.Text)
	}
	return fitting, directive
}
