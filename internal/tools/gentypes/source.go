package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
)

// source is what reflection can't see of a package: comments and constants.
type source struct {
	docs      map[string]string // by "Type", "Type.Field" or a constant's name
	constants []namedConstant   // the exported ones that have no type
}

type namedConstant struct {
	name  string
	value constant.Value
}

func readSource(dir string) (*source, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s/ has no Go files; run this from the top of the repository", dir)
	}
	src := &source{docs: map[string]string{}}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok {
				src.addDocs(decl)
			}
		}
	}
	// Untyped constants need no imports, so the errors about those are ignored.
	pkg, _ := (&types.Config{IgnoreFuncBodies: true, Error: func(error) {}}).Check(dir, positions, files, nil)
	for _, name := range pkg.Scope().Names() {
		c, ok := pkg.Scope().Lookup(name).(*types.Const)
		if !ok || !c.Exported() {
			continue
		}
		if basic, ok := c.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 && c.Val().Kind() != constant.Unknown {
			src.constants = append(src.constants, namedConstant{name, c.Val()})
		}
	}
	return src, nil
}

func (s *source) addDocs(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			s.docs[spec.Names[0].Name] = firstComment(spec.Doc, spec.Comment)
		case *ast.TypeSpec:
			s.docs[spec.Name.Name] = firstComment(spec.Doc, decl.Doc)
			if fields, ok := spec.Type.(*ast.StructType); ok {
				for _, f := range fields.Fields.List {
					for _, name := range f.Names {
						s.docs[spec.Name.Name+"."+name.Name] = firstComment(f.Doc, f.Comment)
					}
				}
			}
		}
	}
}

func firstComment(groups ...*ast.CommentGroup) string {
	for _, group := range groups {
		if text := strings.Join(strings.Fields(group.Text()), " "); text != "" {
			return text
		}
	}
	return ""
}
