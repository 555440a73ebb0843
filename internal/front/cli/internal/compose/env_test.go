package compose

import (
	"os/exec"
	"testing"
)

func TestAnEscapedValueIsRestored(t *testing.T) {
	const value = "\xff\\c 1%s\n\n"
	escaped, restore := escapeValue("V", value)
	sh := exec.Command("/bin/sh", "-c", restore+`/bin/sh -c 'printf %s "$V"'`)
	sh.Env = []string{"V=" + escaped}
	if out, err := sh.Output(); err != nil || string(out) != value {
		t.Errorf("%v: got %q", err, out)
	}
}
