package function_test

import (
	"testing"
	"time"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/sql/analyzer"
	"github.com/oribi-sql/oribi/internal/sql/parser"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
	"github.com/oribi-sql/oribi/internal/vector/vectortest"
)

// timeKernel reports the best time for each row of a kernel whose first operand is a plain column.
func timeKernel(b *testing.B, ctx *function.Context, e *expr.Expr) {
	b.Helper()
	const rows = options.DefaultBatchSize
	site, operands, err := function.Bind(ctx, e)
	if err != nil || site == nil {
		b.Skip("no kernel of its own")
	}
	a, lasting := vectortest.Arena(b), vectortest.Arena(b)
	inputs := make([]*vector.Vector, len(operands))
	for i, operand := range operands {
		value, err := function.Fold(ctx, operand)
		if err != nil {
			b.Skip(err)
		}
		if inputs[i] = vector.FromValues(lasting, operand.Type, value); i == 0 {
			inputs[i] = vector.Repeat(lasting, inputs[i], 0, rows)
		}
	}
	frame, best := kernel.Frame{Site: site, Lasting: lasting}, time.Hour
	b.ReportAllocs()
	for b.Loop() {
		a.Reset()
		start := time.Now()
		if _, err := frame.Apply(a, rows, nil, append(a.Vectors(len(inputs))[:0], inputs...)); err != nil {
			b.Skip(err)
		}
		best = min(best, time.Since(start))
	}
	b.ReportMetric(float64(best)/rows, "ns/row")
}

func bindConstant(b *testing.B, sql string) (*function.Context, *expr.Expr) {
	b.Helper()
	settings := options.Default()
	ctx := &function.Context{Options: &settings, Now: time.Now()}
	tree, err := parser.ParseExpr(sql)
	if err != nil {
		b.Fatal(err)
	}
	e, err := analyzer.Bind(&analyzer.Env{Functions: ctx}, sql, tree, nil)
	if err != nil {
		b.Fatal(err)
	}
	return ctx, e
}

func BenchmarkExamples(b *testing.B) {
	for _, category := range sections(b) {
		for _, f := range category.Functions {
			for _, example := range f.Examples {
				b.Run(f.Name, func(b *testing.B) {
					ctx, e := bindConstant(b, example.SQL)
					for len(e.Args) > 0 && e.Name != f.Name && e.Args[0].Op != expr.Literal && e.Args[0].Op != expr.Cast {
						e = e.Args[0] // the example wraps the call to show its result
					}
					if len(e.Args) == 0 || f.Name == "sleep" {
						b.Skip("no work on values")
					}
					timeKernel(b, ctx, e)
				})
			}
		}
	}
}

func BenchmarkCasts(b *testing.B) {
	for _, sql := range []string{"1234567", "12345.67", "12345.67e0", "'1234567'", "'12345.67'", "'2024-05-17'", "'2024-05-17 13:45:30'", "DATE '2024-05-17'", "TIMESTAMP '2024-05-17 13:45:30'"} {
		for _, to := range []types.Type{types.BigInt, types.Decimal(18, 1), types.Decimal(38, 20), types.Float, types.Double, types.String, types.Date, types.Timestamp} {
			b.Run(sql+" to "+to.String(), func(b *testing.B) {
				ctx, e := bindConstant(b, sql)
				timeKernel(b, ctx, expr.New(expr.Cast, to, e))
			})
		}
	}
}

func BenchmarkDivision(b *testing.B) {
	for _, sql := range []string{"12345.67 / 7.5", "12345.67 / CAST(75 AS BIGINT)", "CAST(12345678901234567890.5 AS DECIMAL(30,6)) / 7.5"} {
		b.Run(sql, func(b *testing.B) {
			ctx, e := bindConstant(b, sql)
			timeKernel(b, ctx, e)
		})
	}
}

func BenchmarkExtraction(b *testing.B) {
	const event = `'{"id":48211,"user":{"name":"Ada Lovelace","plan":"pro"},"tags":["river","cheap"],"url":"https://example.org/a/b?id=7","ms":12.5}'`
	const url = `'https://www.example.org/catalog/garden?id=48211&order=price'`
	for _, c := range [][2]string{
		{"json field", "get_json_object(" + event + ", '$.user.plan')"},
		{"json items", "get_json_object(" + event + ", '$.tags[*]')"},
		{"host", "regexp_extract(" + url + ", '^https?://(?:www[.])?([^/]+)/', 1)"},
		{"parameter", "regexp_extract(" + url + ", 'id=([0-9]+)', 1)"},
		{"no match", "regexp_extract(" + url + ", 'page=([0-9]+)', 1)"},
	} {
		b.Run(c[0], func(b *testing.B) {
			ctx, e := bindConstant(b, c[1])
			timeKernel(b, ctx, e)
		})
	}
}
