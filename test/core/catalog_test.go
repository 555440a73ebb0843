package core_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestTheListOfSessionsIsTheSameWhateverBecomesOfTheCatalog(t *testing.T) {
	t.Parallel()
	const sessions = 520 // more than a page
	h := hosttest.Start(t)
	c := h.Client()
	for n := range sessions - 1 {
		hosttest.Must(c.CreateSession(hosttest.Context(t), protocol.SessionCreateInput{Name: fmt.Sprint("s", n), Cwd: "/"}))(t)
	}
	s := shelltest.New(t, h)
	path := filepath.Join(h.Root, "cache", "catalog")
	h.Stop()
	stale := hosttest.Must(os.ReadFile(path))(t)

	h.Start()
	s.Client = h.Client()
	s.Run("seq 100000")
	list := func() string { return string(hosttest.Must(h.Command("session", "list", "--json").Output())(t)) }
	want := list()
	shelltest.Equal(t, "the lines of the list", strings.Count(want, "\n"), sessions)
	h.Stop()
	current := hosttest.Must(os.ReadFile(path))(t)
	if added, kept := bytes.CutPrefix(current, stale); !kept || len(added) > len(stale)/10 {
		t.Errorf("one turn took the catalog from %d to %d bytes, and its start was kept: %v", len(stale), len(current), kept)
	}

	for name, content := range map[string][]byte{
		"current": current, "stale": stale, "empty": nil, "torn": current[:len(current)-20],
		"damaged": bytes.Replace(current, []byte(`"s40"`), []byte(`"s41"`), 1),
	} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		shelltest.Equal(t, "the list with no host and a catalog that is "+name, list(), want)
		h.Start()
		shelltest.Equal(t, "the host's list with a catalog that was "+name, list(), want)
		h.Stop()
	}
}
