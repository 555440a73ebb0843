package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEachBoundNamesABenchmarkAndASection(t *testing.T) {
	page := string(must(os.ReadFile("../../../" + performancePage)))
	var anchors, names []string
	for line := range strings.Lines(page) {
		if heading, ok := strings.CutPrefix(line, "### "); ok {
			anchors = append(anchors, strings.NewReplacer(" ", "-", "`", "", "'", "", "\n", "").Replace(strings.ToLower(heading)))
		}
	}
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	for name, anchor := range bounds {
		if !slices.Contains(names, name) {
			t.Errorf("there is no benchmark %q", name)
		}
		if !slices.Contains(anchors, anchor) {
			t.Errorf("%s has no section #%s", performancePage, anchor)
		}
	}
}
