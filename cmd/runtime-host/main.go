// Command runtime-host is the host, and the command line that talks to it.
package main

import (
	"os"

	"github.com/runtimehost/runtime-host/internal/front/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
