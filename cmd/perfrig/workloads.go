package main

import "github.com/spf13/cobra"

func workloadsCommand() *cobra.Command { return &cobra.Command{Use: "workloads"} }
