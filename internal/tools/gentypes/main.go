// Command gentypes describes package protocol to other languages: it writes the
// TypeScript client's types and a JSON Schema. Run it from the top of the
// repository; with -check it writes nothing and fails if a file is stale.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

const (
	generatedDir = "clients/typescript/src/generated"
	schemaFile   = "protocol/schema.json"
)

func main() {
	check := flag.Bool("check", false, "fail if a generated file is stale, and write nothing")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, "gentypes:", err)
		os.Exit(1)
	}
}

func run(check bool) error {
	src, err := readSource("protocol")
	if err != nil {
		return err
	}
	m, err := buildModel(src)
	if err != nil {
		return err
	}
	schema, err := jsonSchema(m)
	if err != nil {
		return err
	}
	for _, file := range []struct {
		path    string
		content []byte
	}{
		{generatedDir + "/types.ts", typesTS(m)},
		{generatedDir + "/operations.ts", operationsTS(m)},
		{generatedDir + "/effects.ts", effectsTS(m)},
		{generatedDir + "/constants.ts", constantsTS(src)},
		{schemaFile, schema},
	} {
		if have, _ := os.ReadFile(file.path); bytes.Equal(have, file.content) {
			continue
		}
		if check {
			return fmt.Errorf("%s doesn't match protocol/; run `make generate` and commit the result", file.path)
		}
		if err := os.MkdirAll(filepath.Dir(file.path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file.path, file.content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
