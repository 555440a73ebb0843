//go:build install

// Package install runs a job from each form in which the project is handed out,
// outside the checkout. `make test-install` runs it; it needs git, tar and npm.
package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/buildinfo"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

const (
	module   = "github.com/runtimehost/runtime-host"
	greeting = "hello, host\n" // what the README's programs print
)

func TestInstall(t *testing.T) {
	checkout := place{t: t, dir: hosttest.Must(filepath.Abs("../.."))(t)}
	dist := t.TempDir()
	checkout.run("go", "run", "./internal/tools/dist", "-out", dist, "-platforms", runtime.GOOS+"/"+runtime.GOARCH)
	archive := fmt.Sprintf("runtime-host_%s_%s_%s", buildinfo.Version, runtime.GOOS, runtime.GOARCH)
	unpacked := place{t: t, dir: t.TempDir()}
	unpacked.run("tar", "-xzf", filepath.Join(dist, archive+".tar.gz"))
	binary := filepath.Join(unpacked.dir, archive, "runtime-host")
	fromGit := publish(checkout)

	t.Run("relay", func(t *testing.T) {
		top := filepath.Dir(binary)
		example := exec.Command(filepath.Join(top, "examples/machines/run.sh"))
		example.Env = []string{"PATH=" + top + ":/usr/bin:/bin", "HOME=" + unpacked.dir}
		if out, err := example.CombinedOutput(); err != nil || !strings.Contains(string(out), "3 of 3 tasks completed") {
			t.Errorf("%v: %s", err, out)
		}
	})

	t.Run("archive", func(t *testing.T) {
		sums := read(t, dist, "SHA256SUMS")
		files := append(glob(t, dist, "*.tar.gz"), glob(t, dist, "npm/*")...)
		for _, file := range files {
			line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, file))), strings.TrimPrefix(file, dist+"/"))
			if !strings.Contains(sums, line) {
				t.Errorf("SHA256SUMS lacks %q", line)
			}
		}
		freshPlace(t, binary).runsJob(binary)
	})

	t.Run("npm", func(t *testing.T) {
		app := freshPlace(t, binary)
		app.write("package.json", `{"name":"app","private":true}`)
		// Offline and with an empty cache, so that nothing can come from a registry.
		app.env = append(app.env, "npm_config_offline=true", "npm_config_cache="+t.TempDir())
		tools := filepath.Join(checkout.dir, "clients/typescript/node_modules")
		app.run("tar", "-czf", "msgpack.tgz", "-C", filepath.Join(tools, "@msgpack"), "msgpack")
		app.run("npm", append([]string{"install", "./msgpack.tgz"}, glob(t, dist, "npm/*.tgz")...)...)

		app.write("hello.mts", printed(t, checkout.dir, "ts", "examples/hello-ts/hello.mts"))
		app.run(filepath.Join(tools, ".bin/tsc"), "--strict", "--module", "node16", "--target", "es2022",
			"--typeRoots", filepath.Join(tools, "@types"), "--types", "node", "hello.mts")
		app.expect(greeting, "node", "hello.mjs")
		app.run(binary, "shutdown")
		app.expect("from CommonJS\n", "node", "-e", `require("runtime-host").connect().then((host) =>
			host.run("cjs", "echo from CommonJS", process.stdout).finally(() => host.close()))`)
		app.runsJob("node_modules/.bin/runtime-host")
	})

	t.Run("go install", func(t *testing.T) {
		user := freshPlace(t, binary)
		user.env = append(append(user.env, fromGit...), "GOBIN="+user.dir)
		user.run("go", "install", module+"/cmd/runtime-host@v"+buildinfo.Version)
		user.runsJob("./runtime-host")
	})

	t.Run("go module", func(t *testing.T) {
		app := freshPlace(t, binary)
		app.env = append(append(app.env, fromGit...), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
		app.write("main.go", printed(t, checkout.dir, "go", "examples/hello/main.go"))
		app.run("go", "mod", "init", "app")
		app.run("go", "get", module+"/client@v"+buildinfo.Version)
		app.expect(greeting, "go", "run", ".")

		var ours []string
		for pkg := range strings.FieldsSeq(app.run("go", "list", "-deps", ".")) {
			if name, ok := strings.CutPrefix(pkg, module+"/"); ok {
				ours = append(ours, name)
			} else if strings.Contains(pkg, "charm") || strings.Contains(pkg, "spf13") {
				t.Errorf("an app that imports the client gets %s", pkg)
			}
		}
		slices.Sort(ours)
		const want = "client internal/hold internal/hosthistory internal/jsontree internal/sockbuf internal/utf8cut protocol protocol/conversation protocol/internal/codec rootauth transport"
		if got := strings.Join(ours, " "); got != want {
			t.Errorf("an app gets the packages %q, want %q", got, want)
		}
	})
}

// publish commits the checkout's files to a new repository, tags it, and returns
// the environment in which the go command fetches the module from there.
func publish(checkout place) []string {
	t := checkout.t
	repository := place{t: t, dir: t.TempDir(), env: []string{"GIT_CONFIG_GLOBAL=/dev/null"}}
	for name := range strings.SplitSeq(checkout.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if content, err := os.ReadFile(filepath.Join(checkout.dir, name)); err == nil {
			repository.write(name, string(content))
		}
	}
	repository.run("git", "init", "-q")
	repository.run("git", "add", ".")
	repository.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Release")
	repository.run("git", "tag", "v"+buildinfo.Version)

	// A module cache of its own keeps this made-up release out of the user's,
	// which serves the dependencies.
	checkout.run("go", "mod", "download")
	goEnv := func(name string) string { return strings.TrimSpace(checkout.run("go", "env", name)) }
	return []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository.dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_ALLOW_PROTOCOL=file", "GONOPROXY=" + module, "GOSUMDB=off", "GOWORK=off",
		"GOPROXY=file://" + goEnv("GOMODCACHE") + "/cache/download," + goEnv("GOPROXY"),
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
	}
}

// printed returns the README's first program in a language, which must be the example.
func printed(t *testing.T, checkout, language, example string) string {
	t.Helper()
	_, rest, _ := strings.Cut(read(t, checkout, "README.md"), "\n```"+language+"\n")
	program, _, _ := strings.Cut(rest, "```")
	if program != read(t, checkout, example) {
		t.Fatalf("README.md's first ```%s block must be a copy of %s; it is:\n%s", language, example, program)
	}
	return program
}

// place is a directory and an environment to run commands in.
type place struct {
	t   *testing.T
	dir string
	env []string
}

// freshPlace is an empty directory with a root of its own, whose host binary shuts down at the end.
func freshPlace(t *testing.T, binary string) place {
	p := place{t, t.TempDir(), []string{"RUNTIME_HOST_ROOT=" + filepath.Join(hosttest.TempDir(t), "root")}}
	t.Cleanup(func() { p.run(binary, "shutdown") })
	return p
}

func (p place) run(program string, args ...string) string {
	p.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	cmd.Env = append(cmd.Environ(), p.env...)
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func (p place) expect(want, program string, args ...string) {
	p.t.Helper()
	if got := p.run(program, args...); got != want {
		p.t.Errorf("%s %q printed %q, want %q", program, args, got, want)
	}
}

func (p place) runsJob(binary string) {
	p.t.Helper()
	p.expect("runtime-host "+buildinfo.Version+"\n", binary, "version")
	p.expect("42\n", binary, "run", "echo $((6 * 7))")
}

func (p place) write(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	return string(hosttest.Must(os.ReadFile(filepath.Join(path...)))(t))
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(names) == 0 {
		t.Fatalf("%s has no %s", dir, pattern)
	}
	return names
}
