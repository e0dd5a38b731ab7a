package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
	"github.com/vektah/gqlparser/v2/parser"
)

// pages holds the pages' own operations, so that what is measured is what a browser sends.
type pages struct{ *ast.QueryDocument }

func readPages(checkout string) (pages, error) {
	files, err := filepath.Glob(filepath.Join(checkout, "web/src/*/*.graphql"))
	if err != nil {
		return pages{}, err
	}
	var source []byte
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return pages{}, err
		}
		source = append(source, text...)
	}
	document, err := parser.ParseQuery(&ast.Source{Input: string(source)})
	return pages{document}, err
}

// query returns an operation with the fragments that it uses.
func (p pages) query(name string) (string, error) {
	operation := p.Operations.ForName(name)
	if operation == nil {
		return "", fmt.Errorf("the pages have no operation %s; is -checkout right?", name)
	}
	document := &ast.QueryDocument{Operations: ast.OperationList{operation}}
	var gather func(ast.SelectionSet)
	gather = func(set ast.SelectionSet) {
		for _, selection := range set {
			switch s := selection.(type) {
			case *ast.Field:
				gather(s.SelectionSet)
			case *ast.InlineFragment:
				gather(s.SelectionSet)
			case *ast.FragmentSpread:
				if fragment := p.Fragments.ForName(s.Name); !slices.Contains(document.Fragments, fragment) {
					document.Fragments = append(document.Fragments, fragment)
					gather(fragment.SelectionSet)
				}
			}
		}
	}
	gather(operation.SelectionSet)
	var text strings.Builder
	formatter.NewFormatter(&text).FormatQueryDocument(document)
	return text.String(), nil
}
