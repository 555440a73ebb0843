package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
)

func TestEveryCommandExplainsItself(t *testing.T) {
	root := commandTree(&app.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, nil)
	seen := map[string]bool{}
	for _, r := range reachable(nil) {
		cmd, rest, err := root.Find(strings.Fields(r.Path))
		switch {
		case seen[r.Path]:
			t.Errorf("%s is listed twice", r.Path)
		case err != nil || len(rest) > 0:
			t.Errorf("%s can't be reached: its group is missing, or its Use has another name", r.Path)
		case cmd.Hidden:
		case cmd.Short == "" || len(cmd.Short) > 66 || strings.HasSuffix(cmd.Short, "."):
			t.Errorf("%s needs a Short of at most 66 characters with no full stop, not %q", r.Path, cmd.Short)
		case !strings.Contains(cmd.Example, "runtime-host "+r.Path) || !strings.HasPrefix(cmd.Example, "  "):
			t.Errorf("%s needs an Example of itself, indented by two spaces, not %q", r.Path, cmd.Example)
		case cmd.RunE == nil:
			t.Errorf("%s needs RunE", r.Path)
		}
		seen[r.Path] = true
	}
}

func TestOnlyTheInvokedCommandIsBuilt(t *testing.T) {
	if got := reachable([]string{"version", "--json"}); len(got) != 1 || got[0].Path != "version" {
		t.Errorf("version builds %v", got)
	}
}
