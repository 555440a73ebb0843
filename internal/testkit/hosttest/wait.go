package hosttest

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Context ends with the test, or after [Patience].
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually waits for a condition; what completes "gave up waiting for …".
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 25*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Must unwraps a result or fails the test: Must(c.Status(ctx))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// TempDir is t.TempDir with a path short enough for sockets, and no symbolic link in it.
func TempDir(t testing.TB) string {
	t.Helper()
	dir := Must(os.MkdirTemp("/tmp", "rh"))(t)
	t.Cleanup(func() {
		// A killed host's children may still be writing.
		for deadline := time.Now().Add(Patience); os.RemoveAll(dir) != nil; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Errorf("can't remove %s", dir)
				return
			}
		}
	})
	return Must(filepath.EvalSymlinks(dir))(t)
}

// Gate holds a turn open until the test lets it go.
type Gate struct {
	t   testing.TB
	dir string
}

// NewGate returns a closed gate.
func NewGate(t testing.TB) Gate { return Gate{t, TempDir(t)} }

// Script is shell text that waits at the gate.
func (g Gate) Script() string {
	return ": >" + g.dir + "/reached; until [ -e " + g.dir + "/open ]; do sleep 0.02; done"
}

// AwaitReached waits until a script is at the gate.
func (g Gate) AwaitReached() {
	g.t.Helper()
	Eventually(g.t, "a turn to reach the gate", func() bool {
		_, err := os.Stat(filepath.Join(g.dir, "reached"))
		return err == nil
	})
}

// Open lets every script pass, now and later.
func (g Gate) Open() {
	g.t.Helper()
	if err := os.WriteFile(filepath.Join(g.dir, "open"), nil, 0o600); err != nil {
		g.t.Fatal(err)
	}
}
