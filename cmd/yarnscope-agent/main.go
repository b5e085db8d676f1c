// Yarnscope-agent is "yarnscope agent" alone, for every node. It needs no cgo.
package main

import (
	"strings"

	"yarnscope/cmd/internal/cli"
)

func main() {
	agent := cli.Agent()
	agent.Use = "yarnscope-" + agent.Use
	agent.Example = strings.ReplaceAll(agent.Example, "yarnscope agent", "yarnscope-agent")
	cli.Main(agent)
}
