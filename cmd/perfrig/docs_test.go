package main

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfrig/perfrig/recipes"
)

func pagesByPath(t *testing.T) map[string]docPage {
	pages := map[string]docPage{}
	for _, page := range docPages(t) {
		pages[page.path] = page
	}
	return pages
}

func TestDocsLinksResolveAndEveryPageIsInAnIndex(t *testing.T) {
	pages, listed := pagesByPath(t), map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, link := range page.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page.path
			if file != "" {
				target = path.Join(path.Dir(page.path), file)
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.path, link)
			} else if anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s links to %s, which is no heading there", page.path, link)
			}
			listed[target] = listed[target] || path.Base(page.path) == "README.md"
		}
	}
	for name := range pages {
		if !listed[name] {
			t.Errorf("no README lists %s", name)
		}
	}
}

// completeRoot has the commands and flags that cobra adds only when it runs.
func completeRoot() *cobra.Command {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

func visitCommands(cmd *cobra.Command, visit func(*cobra.Command)) {
	cmd.InitDefaultHelpFlag()
	visit(cmd)
	for _, sub := range cmd.Commands() {
		if !sub.Hidden && cmd.Name() != "completion" {
			visitCommands(sub, visit)
		}
	}
}

var longFlag = regexp.MustCompile(`(?:^|[ \[])--([a-z][a-z-]*)`)

func flagsIn(span string) (names []string) {
	span, _, _ = strings.Cut(span, " -- ")
	span, _, _ = strings.Cut(span, " | ")
	for _, match := range longFlag.FindAllStringSubmatch(span, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestDocsReferenceHasEveryCommandAndFlag(t *testing.T) {
	pages, documented := pagesByPath(t), map[string]bool{}
	for _, name := range []string{"commands", "runs", "workloads"} {
		for _, span := range pages["docs/reference/"+name+".md"].spans {
			for _, flag := range flagsIn(span) {
				documented[flag] = true
			}
		}
	}
	visitCommands(completeRoot(), func(cmd *cobra.Command) {
		describes := func(span string) bool { return strings.HasPrefix(span+" ", cmd.CommandPath()+" ") }
		if !slices.ContainsFunc(pages["docs/reference/commands.md"].spans, describes) {
			t.Errorf("docs/reference/commands.md lacks %s", cmd.CommandPath())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, known := documented[flag.Name]; !known && !flag.Hidden {
				t.Errorf("docs/reference/commands.md lacks --%s, of %s", flag.Name, cmd.CommandPath())
			}
			documented[flag.Name] = false
		})
	})
	for name, unseen := range documented {
		if unseen {
			t.Errorf("the reference describes --%s, which no command has", name)
		}
	}
}

func TestDocsReferenceHasEveryKeyCaptureKnobAndRecipe(t *testing.T) {
	var schema struct{ Properties map[string]any }
	text, err := recipes.Schema()
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	pages := pagesByPath(t)
	for page, names := range map[string][]string{
		"docs/reference/recipes.md":  slices.Collect(maps.Keys(schema.Properties)),
		"docs/reference/captures.md": known().Captures,
		"docs/reference/knobs.md":    known().Knobs,
		"docs/reference/builtin.md":  recipes.Builtins(),
	} {
		if len(names) == 0 {
			t.Errorf("there is nothing to look for in %s", page)
		}
		for _, name := range names {
			if !slices.Contains(pages[page].spans, name) {
				t.Errorf("%s lacks %s", page, name)
			}
		}
	}
}

// A command within a sentence may hold placeholders, so only its names are checked.
func TestDocsSentencesNameRealCommandsAndFlags(t *testing.T) {
	root := completeRoot()
	visitCommands(root, func(*cobra.Command) {})
	for _, page := range docPages(t) {
		for _, span := range page.spans {
			if !startsCall.MatchString(span) {
				continue
			}
			cmd, rest, err := root.Find(strings.Fields(strings.TrimPrefix(span, "sudo "))[1:])
			if err != nil || cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") && !placeholder.MatchString(rest[0]) {
				t.Errorf("%s: %s is no command", page.path, span)
				continue
			}
			for _, name := range flagsIn(span) {
				if cmd.Flags().Lookup(name) == nil {
					t.Errorf("%s: %s: there is no --%s", page.path, span, name)
				}
			}
		}
	}
}
