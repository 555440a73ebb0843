// Hello runs a command in the host, which it starts if need be, and prints its output.
package main

import (
	"context"
	"log"
	"os"

	"github.com/runtimehost/runtime-host/client"
)

func main() {
	c, err := client.Connect(context.Background(), client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := c.Run(context.Background(), "hello", "echo hello, host", os.Stdout); err != nil {
		log.Fatal(err)
	}
}
