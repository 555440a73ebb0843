package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
)

const clientDir = "clients/typescript"

// npmName is the package that clients/typescript/src/binary.ts looks for.
func (p platform) npmName() string { return "@" + program + "/" + p.os + "-" + p.cpu }

// tarballName is the name that `npm pack` would choose.
func tarballName(npmName string) string {
	return "npm/" + strings.NewReplacer("@", "", "/", "-").Replace(npmName) + "-" + buildinfo.Version + ".tgz"
}

// platformPackage holds the binary alone. npm skips it where os and cpu don't fit.
func platformPackage(p platform, binary []byte) []file {
	return []file{
		manifestFile(map[string]any{
			"name":            p.npmName(),
			"version":         buildinfo.Version,
			"description":     fmt.Sprintf("The %s binary for %s on %s", program, p.os, p.cpu),
			"os":              []string{p.os},
			"cpu":             []string{p.cpu},
			"preferUnplugged": true, // or Yarn would keep it in a zip file, where it can't run
		}),
		{"bin/" + program, binary, true},
	}
}

// clientPackage is the compiled client. Its version and its platform packages
// are filled in here, so that the version is written in one place.
func clientPackage() ([]file, error) {
	text, err := os.ReadFile(clientDir + "/package.json")
	if err != nil {
		return nil, fmt.Errorf("%w; run `make dist` at the top of the repository", err)
	}
	var manifest map[string]any
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, fmt.Errorf("%s/package.json: %w", clientDir, err)
	}
	binaries := map[string]string{}
	for _, p := range platforms {
		binaries[p.npmName()] = buildinfo.Version
	}
	manifest["version"], manifest["optionalDependencies"] = buildinfo.Version, binaries
	for _, key := range []string{"private", "scripts", "devDependencies"} {
		delete(manifest, key)
	}
	files, err := readFiles(clientDir, "README.md", "bin", "dist")
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; `make dist` compiles it first", clientDir, err)
	}
	return append([]file{manifestFile(manifest)}, files...), nil
}

func manifestFile(manifest map[string]any) file {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(manifest) // it holds only what JSON has
	return file{name: "package.json", content: text.Bytes()}
}
