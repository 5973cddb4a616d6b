package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

// goNames lists what the packages that another module can import export, on
// any system. It fails if one of those names an internal type.
func goNames(t *testing.T) (names []string) {
	const root = "../.."
	testenv.Must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (slices.Contains([]string{"internal", "testdata", "perfrig-runs"}, entry.Name()) || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.SkipObjectResolution)
		if err != nil || file.Name.Name == "main" {
			return err
		}
		for _, export := range exportsOf(file) {
			if internal := internalIn(file, export); internal != "" {
				t.Errorf("%s: %s names %s", name, export, internal)
			}
			names = append(names, path.Dir(name)+": "+export)
		}
		return nil
	}))
	return names
}

func internalIn(file *ast.File, export string) string {
	for _, spec := range file.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if strings.Contains(imported, "/internal/") && regexp.MustCompile(`\b`+name+`\.[A-Z]`).MatchString(export) {
			return imported
		}
	}
	return ""
}

func exportsOf(file *ast.File) (exports []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			exports = append(exports, functionEntry(node)...)
		case *ast.TypeSpec:
			exports = append(exports, typeEntries(node)...)
		case *ast.GenDecl:
			for _, spec := range node.Specs {
				if values, ok := spec.(*ast.ValueSpec); ok {
					exports = append(exports, valueEntries(node.Tok, values)...)
				}
			}
			return node.Tok == token.TYPE
		}
		return node == file
	})
	return exports
}

func functionEntry(f *ast.FuncDecl) []string {
	entry := "func "
	if f.Recv != nil {
		receiver := goText(f.Recv.List[0].Type)
		if entry += "(" + receiver + ") "; !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return nil
		}
	}
	if !f.Name.IsExported() {
		return nil
	}
	return []string{entry + f.Name.Name + strings.TrimPrefix(goText(f.Type), "func")}
}

// typeEntries gives each field an entry, since a struct may gain more. An interface may not gain methods.
func typeEntries(spec *ast.TypeSpec) []string {
	if !spec.Name.IsExported() {
		return nil
	}
	start := "type " + spec.Name.Name + " "
	if spec.Assign.IsValid() {
		start += "= "
	}
	structure, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{start + goText(spec.Type)}
	}
	entries := []string{start + "struct"}
	for _, field := range structure.Fields.List {
		if len(field.Names) == 0 {
			entries = append(entries, start+"struct, embedded "+goText(field.Type))
		}
		for _, name := range field.Names {
			if name.IsExported() {
				entries = append(entries, start+"struct, "+name.Name+" "+goText(field.Type))
			}
		}
	}
	return entries
}

func valueEntries(kind token.Token, spec *ast.ValueSpec) (entries []string) {
	for i, name := range spec.Names {
		entry := kind.String() + " " + name.Name
		if spec.Type != nil {
			entry += " " + goText(spec.Type)
		}
		if i < len(spec.Values) {
			entry += " = " + goText(spec.Values[i])
		}
		if name.IsExported() {
			entries = append(entries, entry)
		}
	}
	return entries
}

// goText leaves out the names of parameters and results, which no caller sees.
func goText(expression ast.Expr) string {
	unname := func(list *ast.FieldList) {
		var fields []*ast.Field
		for _, field := range list.List {
			fields = append(fields, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(1, len(field.Names)))...)
		}
		list.List = fields
	}
	ast.Inspect(expression, func(node ast.Node) bool {
		if signature, ok := node.(*ast.FuncType); ok {
			if unname(signature.Params); signature.Results != nil {
				unname(signature.Results)
			}
		}
		return true
	})
	return types.ExprString(expression)
}
