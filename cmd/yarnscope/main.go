// Yarnscope turns Hadoop YARN's logs, timeline events and stacks into Parquet
// tables, and answers questions about them.
package main

import (
	"yarnscope/cmd/internal/cli"
	"yarnscope/cmd/internal/commands"
)

func main() { cli.Main(commands.Root()) }
