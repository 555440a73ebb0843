package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestInstallHintsNameTheTestedVersions(t *testing.T) {
	makefile, err := os.ReadFile("../../../mk/agents.mk")
	if err != nil {
		t.Fatal(err)
	}
	list := regexp.MustCompile(`(?m)^AGENT_PACKAGES :=((?:.*\\\n)*.*)`).FindSubmatch(makefile)
	if list == nil {
		t.Fatal("mk/agents.mk has no AGENT_PACKAGES")
	}
	// Codex's adapter depends on Codex, so npm installs that unasked.
	tested := slices.DeleteFunc(strings.Fields(string(list[1])), func(word string) bool { return word == `\` || strings.HasPrefix(word, "@openai/codex@") })
	var hinted []string
	for _, agent := range builtIn() {
		hinted = append(hinted, strings.TrimPrefix(agent.Install, "npm install -g "))
	}
	slices.Sort(tested)
	if slices.Sort(hinted); !slices.Equal(hinted, tested) {
		t.Errorf("the hints name %q, and the tests run %q", hinted, tested)
	}
}
