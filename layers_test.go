package oribi_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the folders of internal from the bottom up. A package may import those of its own
// layer and the ones before. It belongs to the closest folder that is listed.
var layers = [][]string{
	{"errs", "fault", "identity", "int128", "interrupt", "floats", "logging", "suggest", "types", "version", "options"},
	{"memory", "simd", "codegen", "vector"},
	{"auth", "kerberos", "sasl", "codec", "datefmt", "match", "jsonpath", "sorting", "storage", "spill"},
	{"sql/ast", "sql/parser", "sql/bind", "expr", "kernel", "scan", "udf", "table/iceberg/primitive"},
	{"function", "eval", "format", "cache", "catalog"},
	{"table", "catalog/hms", "udf/host", "authorize"},
	{"plan", "stats", "function/aggregate"},
	{"sql/analyzer", "optimizer", "audit"},
	{"exec", "admission"},
	{"statement", "dml", "ddl", "dcl"},
	{"engine", "server/calls"},
	{"cluster", "sqltest"},
	{"server", "client", "shell"},
}

func layerOf(t *testing.T, folder string) int {
	for at := folder; at != "."; at = path.Dir(at) {
		if layer := slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, at) }); layer >= 0 {
			return layer
		}
	}
	t.Fatalf("internal/%s is in no layer", folder)
	return 0
}

func TestImportsGoOneWay(t *testing.T) {
	const prefix = `"github.com/oribi-sql/oribi/internal/`
	err := filepath.WalkDir("internal", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := layerOf(t, path.Dir(strings.TrimPrefix(name, "internal/")))
		for _, imported := range file.Imports {
			if folder, ours := strings.CutPrefix(imported.Path.Value, prefix); ours && layerOf(t, strings.TrimSuffix(folder, `"`)) > own {
				t.Errorf("%s imports %s, which is in a layer above", name, imported.Path.Value)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
