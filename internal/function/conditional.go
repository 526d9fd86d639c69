package function

import (
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
)

// operator makes a function another spelling of an operator.
func operator(op expr.Op) expansion {
	return func(ctx *Context, args []*expr.Expr) (*expr.Expr, error) { return Operator(ctx, op, args...) }
}

// onStrings casts CHAR and VARCHAR arguments to STRING first. Impala's functions give no other kind of text.
func onStrings(expand expansion) expansion {
	return func(ctx *Context, args []*expr.Expr) (_ *expr.Expr, err error) {
		for i, arg := range args {
			if arg.Type.IsText() {
				if args[i], err = Cast(ctx, arg, text); err != nil {
					return nil, err
				}
			}
		}
		return expand(ctx, args)
	}
}

func isNotNull(e *expr.Expr) *expr.Expr {
	return expr.Predicate(expr.Not, expr.Predicate(expr.IsNull, e))
}

func truthTest(name, doc string, value *expr.Expr, negated bool, example Example) *Scalar {
	return &Scalar{Name: name, Doc: doc, Examples: []Example{example},
		Overloads: []Overload{takes(boolean).means(boolean, func(_ *Context, args []*expr.Expr) (*expr.Expr, error) {
			test := expr.Predicate(expr.Same, args[0], value)
			if negated {
				test = expr.Predicate(expr.Not, test)
			}
			return test, nil
		})}}
}

var numericTypes = []types.Type{tinyint, smallint, integer, bigint, float, double, anyDecimal}

// withZero makes the overloads of a function of a number and the zero of its type.
func withZero(expand expansion) []Overload {
	return forEach(numericTypes, func(t types.Type) Overload {
		return takes(t).means(t, func(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
			return expand(ctx, []*expr.Expr{args[0], expr.NewLiteral(args[0].Type, types.Value{})})
		})
	})
}

func nullIf(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
	equal, err := Operator(ctx, expr.Eq, args...)
	if err != nil {
		return nil, err
	}
	// Impala gives the result the type that both arguments share, if they do.
	result := args[0].Type
	if equal.Args[0].Type.Equal(equal.Args[1].Type) {
		result = equal.Args[0].Type
	}
	return Call(ctx, "if", equal, expr.NewNull(result), args[0])
}

func decode(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
	var branches []*expr.Expr
	rest := args[1:]
	for ; len(rest) >= 2; rest = rest[2:] {
		test, err := Operator(ctx, expr.Same, args[0], rest[0])
		if err != nil {
			return nil, err
		}
		branches = append(branches, test, rest[1])
	}
	if len(rest) == 0 {
		rest = []*expr.Expr{expr.NewNull(types.Null)}
	}
	return Operator(ctx, expr.Case, append(branches, rest[0])...)
}

// ErrSecondRow is the error of a scalar subquery with more than one row.
var ErrSecondRow = errs.Data("a subquery that is used as a value returned more than one row")

func init() {
	register("", &Scalar{Name: "$at_most_one", Overloads: []Overload{takes(bigint).failing().gives(boolean, kernel.Bools(func(f *kernel.Frame) bool {
		if f.Int(0) > 1 {
			f.Abort(ErrSecondRow)
		}
		return true
	}))}})
	register("Conditional",
		&Scalar{Name: "if", Doc: "The second argument if the first is TRUE, else the third.",
			Examples:  []Example{{"if(1 < 2, 'yes', 'no')", "yes"}},
			Overloads: []Overload{takes(boolean, anything, anything).means(anything, onStrings(operator(expr.Case)))}},
		&Scalar{Name: "coalesce", Doc: "The first argument that is not NULL.",
			Examples:  []Example{{"coalesce(NULL, 2, 3)", "2"}},
			Overloads: []Overload{takes(anything).many().means(anything, onStrings(operator(expr.Coalesce)))}},
		&Scalar{Name: "ifnull", Aliases: []string{"isnull", "nvl"}, Doc: "The first argument, or the second if that is NULL.",
			Examples:  []Example{{"ifnull(NULL, 'none')", "none"}},
			Overloads: []Overload{takes(anything, anything).means(anything, onStrings(operator(expr.Coalesce)))}},
		&Scalar{Name: "nvl2", Doc: "The second argument if the first is not NULL, else the third.",
			Examples: []Example{{"nvl2(NULL, 1, 2)", "2"}},
			Overloads: []Overload{takes(anything, anything, anything).means(anything, func(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
				return Call(ctx, "if", isNotNull(args[0]), args[1], args[2])
			})}},
		&Scalar{Name: "nullif", Doc: "NULL if the arguments are equal, else the first.",
			Examples:  []Example{{"nullif(5, 5)", "NULL"}},
			Overloads: []Overload{takes(anything, anything).means(anything, nullIf)}},
		&Scalar{Name: "nullifzero", Doc: "NULL for zero, and any other number as it is.",
			Examples: []Example{{"nullifzero(0.0)", "NULL"}}, Overloads: withZero(nullIf)},
		&Scalar{Name: "zeroifnull", Doc: "Zero for NULL, and any other number as it is.",
			Examples: []Example{{"zeroifnull(NULL)", "0"}}, Overloads: withZero(operator(expr.Coalesce))},
		&Scalar{Name: "decode", Doc: "Takes a value, pairs of a key and a result, and optionally a default. Gives the result whose key is the value; NULL matches NULL.",
			Examples:  []Example{{"decode(2, 1, 'one', 2, 'two', 'many')", "two"}},
			Overloads: []Overload{takes(anything, anything, anything).many().means(anything, decode)}},
		&Scalar{Name: "nullvalue", Doc: "Whether the argument is NULL.",
			Examples:  []Example{{"nullvalue(0)", "false"}},
			Overloads: []Overload{takes(anything).means(boolean, operator(expr.IsNull))}},
		&Scalar{Name: "nonnullvalue", Doc: "Whether the argument is not NULL.",
			Examples: []Example{{"nonnullvalue(0)", "true"}},
			Overloads: []Overload{takes(anything).means(boolean, func(_ *Context, args []*expr.Expr) (*expr.Expr, error) {
				return isNotNull(args[0]), nil
			})}},
		truthTest("istrue", "Whether the argument is TRUE. Never NULL.", expr.True, false, Example{"istrue(NULL)", "false"}),
		truthTest("isfalse", "Whether the argument is FALSE. Never NULL.", expr.False, false, Example{"isfalse(1 > 2)", "true"}),
		truthTest("isnottrue", "Whether the argument is FALSE or NULL.", expr.True, true, Example{"isnottrue(NULL)", "true"}),
		truthTest("isnotfalse", "Whether the argument is TRUE or NULL.", expr.False, true, Example{"isnotfalse(NULL)", "true"}),
	)
}
