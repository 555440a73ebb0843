// Command dist builds what a release consists of: an archive for each platform,
// the npm packages, and their checksums. `make dist` runs it from the top of
// the repository, once the TypeScript client is compiled.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
)

const (
	program      = "runtime-host"
	relayProgram = "runtime-host-relay"
	checksumFile = "SHA256SUMS"
)

// platform is a target in Go's words, and its processor in npm's.
type platform struct{ os, arch, cpu string }

var platforms = []platform{
	{"darwin", "amd64", "x64"},
	{"darwin", "arm64", "arm64"},
	{"linux", "amd64", "x64"},
	{"linux", "arm64", "arm64"},
}

func main() {
	out := flag.String("out", "dist", "the directory to write to")
	only := flag.String("platforms", "", "os/arch pairs, separated by spaces (default: all)")
	flag.Parse()
	if err := run(*out, strings.Fields(*only)); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out string, names []string) error {
	targets, err := choose(names)
	if err != nil {
		return err
	}
	client, err := clientPackage()
	if err != nil {
		return err
	}
	manual, err := readFiles(".", "README.md", "docs", "protocol/schema.json",
		"examples/hello/main.go", "examples/hello-ts/hello.mts", "examples/coordinator/main.go", "examples/machines/run.sh") // which the docs link to
	if err != nil {
		return err
	}
	r := release{dir: out}
	if err := r.clear(); err != nil {
		return err
	}
	for _, p := range targets {
		binary, err := build(program, p)
		if err != nil {
			return err
		}
		relay, err := build(relayProgram, p)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s_%s_%s_%s", program, buildinfo.Version, p.os, p.arch)
		if err := r.add(name+".tar.gz", name, append([]file{{program, binary, true}, {relayProgram, relay, true}}, manual...)); err != nil {
			return err
		}
		if err := r.add(tarballName(p.npmName()), "package", platformPackage(p, binary)); err != nil {
			return err
		}
	}
	if err := r.add(tarballName(program), "package", client); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, checksumFile), r.checksums, 0o644)
}

func choose(names []string) ([]platform, error) {
	if len(names) == 0 {
		return platforms, nil
	}
	var chosen []platform
	for _, name := range names {
		at := slices.IndexFunc(platforms, func(p platform) bool { return name == p.os+"/"+p.arch })
		if at < 0 {
			return nil, fmt.Errorf("the platform %q is unknown; use linux or darwin with amd64 or arm64, as in linux/arm64", name)
		}
		chosen = append(chosen, platforms[at])
	}
	return chosen, nil
}

func build(program string, p platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, program)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "./cmd/"+program)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("building for %s/%s: %w", p.os, p.arch, err)
	}
	return os.ReadFile(path)
}

// release is the output directory.
type release struct {
	dir       string
	checksums []byte // as sha256sum prints them
}

// clear removes what an earlier run listed, and nothing else.
func (r *release) clear() error {
	listing, err := os.ReadFile(filepath.Join(r.dir, checksumFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(listing)) {
		if _, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && filepath.IsLocal(name) {
			if err := os.Remove(filepath.Join(r.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return os.MkdirAll(filepath.Join(r.dir, "npm"), 0o755)
}

func (r *release) add(name, top string, files []file) error {
	data, err := archive(top, files)
	if err != nil {
		return err
	}
	r.checksums = fmt.Appendf(r.checksums, "%x  %s\n", sha256.Sum256(data), name)
	fmt.Printf("%s (%d KiB)\n", filepath.Join(r.dir, name), len(data)>>10)
	return os.WriteFile(filepath.Join(r.dir, name), data, 0o644)
}
