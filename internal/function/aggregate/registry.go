// Package aggregate is the aggregate and analytic functions: their typing, and the states in which
// aggregates are computed for many groups at once.
package aggregate

import (
	"maps"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/eval"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Function is one entry of the registry.
type Function struct {
	Name    string
	Aliases []string
	Usage   string // empty for those that only the optimizer calls
	Doc     string
	Example Example

	minArgs, maxArgs int
	resolve          resolver
	compile          func(p *Program, call plan.Call) finisher // nil for analytic functions
}

// An Example is a call over ExampleRows, and its result. It is both a test and a line of the reference.
type Example struct{ SQL, Want string }

// ExampleRows is the table that examples read.
const ExampleRows = "(VALUES (1, 'a'), (3, 'b'), (5, 'c'), (NULL, NULL)) AS t(x, s)"

// A resolver casts the arguments to the types that the function needs, and gives its result type.
type resolver func(ctx *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error)

var (
	functions = slices.Concat([]Function{fnCount, fnSum, fnAvg, fnSumOfSums, fnSumOfCounts, fnMin, fnMax, fnAnyValue, fnFirst,
		fnMinBy, fnMaxBy, fnBoolAnd, fnBoolOr, fnNDV}, collectingFunctions, statisticalFunctions, analyticFunctions)
	registry = map[string]*Function{}
)

func init() {
	for i, f := range functions {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			registry[name] = &functions[i]
		}
	}
}

// Documented returns the functions that users can call.
func Documented() []Function {
	return slices.DeleteFunc(slices.Clone(functions), func(f Function) bool { return f.Usage == "" })
}

// Names returns every name that users can call, sorted.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), func(name string) bool { return registry[name].Usage == "" })
}

// Exists reports whether name, in lower case, is an aggregate or analytic function.
func Exists(name string) bool { return registry[name] != nil }

// IsAnalytic reports whether name can only be called with OVER.
func IsAnalytic(name string) bool { return Exists(name) && registry[name].compile == nil }

// Resolve types a call. It returns the function's main name, the arguments with their casts, and the result type.
func Resolve(ctx *function.Context, name string, args []*expr.Expr) (string, []*expr.Expr, types.Type, error) {
	f := registry[name]
	if f == nil {
		return "", nil, types.Null, errs.Query("%s() is not an aggregate or analytic function", name)
	}
	if len(args) < f.minArgs || len(args) > f.maxArgs {
		return "", nil, types.Null, errs.Query("%s() cannot take %d arguments; call it as %s", name, len(args), f.Usage)
	}
	folded := slices.Clone(args)
	for i, arg := range args {
		// Counts and fractions must be known now, but may be written as expressions.
		if arg.Op != expr.Literal && arg.IsConstant() {
			if value, err := eval.Constant(ctx, arg); err == nil {
				folded[i] = expr.NewLiteral(arg.Type, value)
			}
		}
	}
	typed, result, err := f.resolve(ctx, folded)
	if err != nil {
		names := make([]string, len(args))
		for i, arg := range args {
			names[i] = arg.Type.String()
		}
		return "", nil, types.Null, errs.Query("%s(%s): %w", name, strings.Join(names, ", "), err)
	}
	return f.Name, typed, result, nil
}

func coerceAll(ctx *function.Context, args []*expr.Expr, to, result types.Type) ([]*expr.Expr, types.Type, error) {
	coerced := make([]*expr.Expr, len(args))
	for i, arg := range args {
		var err error
		if coerced[i], err = function.Coerce(ctx, arg, to); err != nil {
			return nil, result, err
		}
	}
	return coerced, result, nil
}

func sameType(_ *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
	return args, args[0].Type, nil
}

// plainType is the type in which Impala's functions return a value that they were given.
func plainType(t types.Type) types.Type {
	switch {
	case t.IsText():
		return types.String
	case t.ID == types.NullID:
		return types.Boolean
	}
	return t
}

func comparableType(ctx *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
	value, result, err := coerceAll(ctx, args[:1], plainType(args[0].Type), plainType(args[0].Type))
	return append(value, args[1:]...), result, err
}

func integerLiteral(e *expr.Expr) (int64, bool) {
	return e.Value.Int.Int64(), e.Op == expr.Literal && e.Type.IsInteger() && !e.Value.Null
}
