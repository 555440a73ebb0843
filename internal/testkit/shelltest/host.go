package shelltest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
)

// Verify requires that `ledger verify` finds no damage.
func Verify(t testing.TB, h *hosttest.Host) {
	t.Helper()
	if out, err := h.Command("ledger", "verify").CombinedOutput(); err != nil {
		t.Fatalf("ledger verify: %v\n%s", err, out)
	}
}

// OpenFiles lists what the host's descriptors lead to. It needs Linux.
func OpenFiles(t testing.TB, h *hosttest.Host) (targets []string) {
	t.Helper()
	proctest.NeedsLinux(t)
	dir := fmt.Sprintf("/proc/%d/fd", h.Info.PID)
	for _, entry := range hosttest.Must(os.ReadDir(dir))(t) {
		if target, err := os.Readlink(filepath.Join(dir, entry.Name())); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

// AwaitRest waits until the host has none of the session's files open. It needs Linux.
func (s *Session) AwaitRest(h *hosttest.Host) {
	s.t.Helper()
	hosttest.Eventually(s.t, "the session to give up its descriptors", func() bool {
		return !slices.ContainsFunc(OpenFiles(s.t, h), func(target string) bool { return strings.HasPrefix(target, s.Dir) })
	})
}
