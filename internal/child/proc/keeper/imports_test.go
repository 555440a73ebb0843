package keeper

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Any of these would let most of the binary initialise before a keeper starts.
func TestImportsStayLight(t *testing.T) {
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(list.Environ(), "GOOS=linux")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"os", "unicode", "reflect"} {
		if slices.Contains(strings.Fields(string(out)), heavy) {
			t.Errorf("package keeper depends on %s", heavy)
		}
	}
}
