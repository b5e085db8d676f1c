package commands

import "github.com/spf13/cobra"

func foldCommand() *cobra.Command { return &cobra.Command{Use: "fold", Hidden: true} }
