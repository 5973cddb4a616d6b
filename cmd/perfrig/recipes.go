package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/perfrig/perfrig/cmd/perfrig/internal/sections"
	"github.com/perfrig/perfrig/recipes"
)

func recipesCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "recipes",
		Short: "List, show, check and start recipes",
		Long: `A recipe is a YAML file that says what to run, how often and what to record.
The smallest is one line, command: ./app --fast, and perfrig run carries it out.`,
		Example: `  perfrig recipes list
  perfrig recipes new app.yaml -- ./app --fast
  perfrig recipes check app.yaml`,
	}, recipesListCommand(), recipesShowCommand(), recipesCheckCommand(), recipesNewCommand(), recipesSchemaCommand())
}

func recipesListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the built-in recipes",
		Example: "  perfrig recipes list\n  perfrig recipes list --format json",
		Args:    arguments(0, 0),
	}
	out := addOutputFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		section, err := sections.Recipes()
		if err != nil {
			return err
		}
		return out.writeSection(section)
	}
	return cmd
}

func recipesShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Print a built-in recipe, or the recipe of an earlier run",
		Example: "  perfrig recipes show build-time > my-build.yaml\n  perfrig recipes show latest",
		Args:    arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			recipe, err := recipes.Load(args[0], recipes.Known{})
			if err != nil {
				return err
			}
			_, err = fmt.Print(recipe.Text())
			return err
		},
	}
}

func recipesCheckCommand() *cobra.Command {
	var overrides recipes.Overrides
	cmd := &cobra.Command{
		Use:   "check FILE…",
		Short: "Find the faults of recipes, without running anything",
		Long: `Find the faults of recipes, without running anything.

Required params and the command may still be missing, since --set and -- can
give them. To see a complete plan, use perfrig run FILE --dry-run.`,
		Example: "  perfrig recipes check app.yaml\n  perfrig recipes check bench/*.yaml --set model=small",
		Args:    arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, files []string) error {
			var faults error
			for _, file := range files {
				recipe, err := recipes.Load(file, known())
				if err == nil {
					err = recipe.Check(cmd.Context(), overrides)
				}
				if faults = errors.Join(faults, err); err == nil {
					fmt.Printf("%s: ok\n", file)
				}
			}
			return faults
		},
	}
	addSetFlag(cmd, &overrides.Set)
	return cmd
}

func recipesNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "new [FILE] [-- CMD ARG…]",
		Short:   "Print a recipe to start from, or write it to a new file",
		Example: "  perfrig recipes new app.yaml -- ./app --fast",
		RunE: func(cmd *cobra.Command, args []string) error {
			args, command := splitAtDash(cmd, args)
			if err := arguments(0, 1)(cmd, args); err != nil {
				return err
			}
			if len(args) == 0 {
				_, err := fmt.Print(recipes.Starter(command))
				return err
			}
			return writeNewRecipe(args[0], recipes.Starter(command))
		},
	}
}

func writeNewRecipe(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err == nil {
		say("wrote %s; run it with: perfrig run %s", path, path)
	}
	return err
}

func recipesSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of recipes, for editors",
		Example: "  perfrig recipes schema > perfrig.schema.json",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			schema, err := recipes.Schema()
			if err == nil {
				_, err = fmt.Printf("%s\n", schema)
			}
			return err
		},
	}
}
