package hosttest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

const (
	module      = "github.com/runtimehost/runtime-host"
	hostPackage = "cmd/runtime-host"
)

// startDir is read before any test can change directory.
var startDir, _ = os.Getwd()

var builds sync.Map // of func() (string, error), by package and version

// Binary returns the path of runtime-host, built once per test binary.
// RUNTIME_HOST_BIN names one to use instead. Copy it before deleting or replacing it.
func Binary(t testing.TB) string {
	t.Helper()
	return Must(FindBinary())(t)
}

// Racing reports whether the host is built with the race detector. `make test-race`
// asks for that, and collects the reports of all processes through GORACE.
func Racing() bool { return os.Getenv("RUNTIME_HOST_TEST_RACE") != "" }

// FindBinary is [Binary] for where there is no test: examples, and TestMain.
func FindBinary() (string, error) {
	switch path := os.Getenv("RUNTIME_HOST_BIN"); {
	case path == "":
		return buildOnce(hostPackage, "")
	case !filepath.IsAbs(path):
		return "", fmt.Errorf("RUNTIME_HOST_BIN is %q; give an absolute path, since each package's tests run in their own directory", path)
	default:
		return path, nil
	}
}

// BinaryAt returns a build of runtime-host that has another version.
func BinaryAt(t testing.TB, version string) string {
	t.Helper()
	return Must(buildOnce(hostPackage, version))(t)
}

// Build returns the path of one of the module's programs, such as "examples/hello".
func Build(t testing.TB, pkg string) string {
	t.Helper()
	return Must(buildOnce(pkg, ""))(t)
}

func buildOnce(pkg, version string) (string, error) {
	once, _ := builds.LoadOrStore(pkg+"@"+version, sync.OnceValues(func() (string, error) { return build(pkg, version) }))
	return once.(func() (string, error))()
}

// build writes to bin/test, where the next test binary finds the program up to date.
func build(pkg, version string) (string, error) {
	top, err := moduleDir()
	if err != nil {
		return "", err
	}
	dependOnSources(top)
	variant, args, cgo := "plain", []string{"build", "-buildvcs=false"}, "CGO_ENABLED=0"
	if strings.HasPrefix(pkg, "cmd/") && Racing() {
		variant, args, cgo = "race", append(args, "-race"), "CGO_ENABLED=1"
	}
	if version != "" {
		variant += "-" + version
		args = append(args, "-ldflags=-X "+module+"/internal/buildinfo.Version="+version)
	}
	dir := filepath.Join(top, "bin", "test", variant)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, filepath.Base(pkg))
	cmd := exec.Command("go", append(args, "-o", path, "./"+pkg)...)
	cmd.Dir, cmd.Env = top, append(startEnv[:len(startEnv):len(startEnv)], cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return path, nil
}

// startEnv keeps a test's own HOME from moving the build cache.
var startEnv = os.Environ()

func moduleDir() (string, error) {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the tests must run inside the module")
}

// dependOnSources shows `go test` the host's sources. It would otherwise reuse
// a cached pass after they changed, since it can't see what a subprocess reads.
func dependOnSources(top string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != top && entry.IsDir() {
			if name := entry.Name(); name == "bin" || name == "node_modules" || strings.HasPrefix(name, ".") {
				return fs.SkipDir
			}
		}
		return nil
	})
}
