// Package manual holds the Markdown files to the product: their links must
// resolve, and the README and the guides must work as printed.
// docs/contributing.md says how to write a page for it.
package manual

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
)

var checkout, _ = filepath.Abs("../..")

// document is a parsed Markdown file.
type document struct {
	name   string // from the top of the checkout
	source []byte
	tree   ast.Node
}

func parse(t *testing.T, name string) document {
	source := hosttest.Must(os.ReadFile(filepath.Join(checkout, name)))(t)
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return document{name, source, parser.Parse(text.NewReader(source))}
}

func walk(top ast.Node, visit func(ast.Node)) {
	_ = ast.Walk(top, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
}

// words returns a node's text without its markup.
func (d document) words(top ast.Node) string {
	var words strings.Builder
	walk(top, func(node ast.Node) {
		if leaf, ok := node.(*ast.Text); ok {
			words.Write(leaf.Value(d.source))
		}
	})
	return words.String()
}

// raw returns a block's lines as they are written, without a fence.
func (d document) raw(block ast.Node) string { return string(block.Lines().Value(d.source)) }

// line returns the number of a block's first line.
func (d document) line(block ast.Node) int {
	return 1 + bytes.Count(d.source[:block.Lines().At(0).Start], []byte("\n"))
}
