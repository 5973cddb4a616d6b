package main

import "github.com/spf13/cobra"

func recipesCommand() *cobra.Command { return &cobra.Command{Use: "recipes"} }
