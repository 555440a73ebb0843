package manual

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

func TestLinksResolve(t *testing.T) {
	documents, anchors := markdownFiles(t), map[string][]string{}
	for _, d := range documents {
		anchors[d.name] = d.anchors()
	}
	linked := map[string]bool{}
	for _, d := range documents {
		for _, link := range d.links() {
			to, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", d.name, err)
				continue
			}
			if to.IsAbs() {
				continue
			}
			target := d.name
			if to.Path != "" {
				target = path.Join(path.Dir(d.name), to.Path)
				linked[target] = true
			}
			if _, err := fs.Stat(os.DirFS(checkout), target); err != nil {
				t.Errorf("%s links to %s, but there is no %s", d.name, link, target)
			} else if to.Fragment != "" && !slices.Contains(anchors[target], to.Fragment) {
				t.Errorf("%s links to %s, but the headings there are %v", d.name, link, anchors[target])
			}
		}
	}
	for _, d := range documents {
		if strings.HasPrefix(d.name, "docs/") && !linked[d.name] {
			t.Errorf("no page links to %s", d.name)
		}
	}
}

func markdownFiles(t *testing.T) (documents []document) {
	err := fs.WalkDir(os.DirFS(checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "bin", "dist"}, entry.Name())):
			return fs.SkipDir
		case filepath.Ext(name) == ".md":
			documents = append(documents, parse(t, name))
		}
		return nil
	})
	if err != nil || len(documents) == 0 {
		t.Fatalf("found no Markdown files: %v", err)
	}
	return documents
}

func (d document) links() (links []string) {
	walk(d.tree, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		}
	})
	return links
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors are made from headings as GitHub does.
func (d document) anchors() (anchors []string) {
	walk(d.tree, func(node ast.Node) {
		if node.Kind() != ast.KindHeading {
			return
		}
		plain := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(d.words(node)), ""), " ", "-")
		anchor := plain
		for n := 1; slices.Contains(anchors, anchor); n++ {
			anchor = fmt.Sprintf("%s-%d", plain, n)
		}
		anchors = append(anchors, anchor)
	})
	return anchors
}
