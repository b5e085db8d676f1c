package commands

import "github.com/spf13/cobra"

func flameCommand() *cobra.Command { return &cobra.Command{Use: "flame", Hidden: true} }
