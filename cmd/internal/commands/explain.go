package commands

import "github.com/spf13/cobra"

func explainCommand() *cobra.Command { return &cobra.Command{Use: "explain", Hidden: true} }
