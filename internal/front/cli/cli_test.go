package cli

import (
	"os"
	"strings"
	"testing"
)

func TestEveryCommandExplainsItself(t *testing.T) {
	root := (&app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}).commandTree(nil)
	seen := map[string]bool{}
	for _, r := range registrations {
		cmd, rest, err := root.Find(strings.Fields(r.path))
		switch {
		case seen[r.path]:
			t.Errorf("%s is registered twice", r.path)
		case err != nil || len(rest) > 0:
			t.Errorf("%s can't be reached: its group is missing, or its Use has another name", r.path)
		case cmd.Hidden:
		case cmd.Short == "" || len(cmd.Short) > 66 || strings.HasSuffix(cmd.Short, "."):
			t.Errorf("%s needs a Short of at most 66 characters with no full stop, not %q", r.path, cmd.Short)
		case !strings.Contains(cmd.Example, "runtime-host "+r.path) || !strings.HasPrefix(cmd.Example, "  "):
			t.Errorf("%s needs an Example of itself, indented by two spaces, not %q", r.path, cmd.Example)
		case cmd.RunE == nil:
			t.Errorf("%s needs RunE", r.path)
		}
		seen[r.path] = true
	}
}

func TestOnlyTheInvokedCommandIsBuilt(t *testing.T) {
	if got := reachable([]string{"version", "--json"}); len(got) != 1 || got[0].path != "version" {
		t.Errorf("version builds %v", got)
	}
}
