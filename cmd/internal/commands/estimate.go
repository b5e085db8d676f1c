package commands

import "github.com/spf13/cobra"

func estimateCommand() *cobra.Command { return &cobra.Command{Use: "estimate", Hidden: true} }
