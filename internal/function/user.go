package function

// Typing and running the calls of user-defined functions.

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/udf"
	"github.com/oribi-sql/oribi/internal/vector"
)

// patience is how long a user's code may keep a core from other queries.
const patience = 50 * time.Millisecond

// ChooseOverload returns the definition that needs the mildest casts, and the arguments with them.
func ChooseOverload(ctx *Context, defs []*udf.Definition, args []*expr.Expr) (best *udf.Definition, cast []*expr.Expr, err error) {
	least := impossible
	var lists []string
	for _, def := range defs {
		lists = append(lists, def.Parameters())
		if cost := userCost(def, args); cost < least {
			if coerced, refusal := coerceArguments(ctx, def, args); refusal != nil {
				err = errs.Query("%s: %w", def.Signature(), refusal)
			} else {
				best, cast, least = def, coerced, cost
			}
		}
	}
	switch {
	case best != nil:
		return best, cast, nil
	case err != nil:
		return nil, nil, err
	}
	return nil, nil, errs.Query("%s cannot take (%s); it takes %s", defs[0].FullName(), typeList(args), strings.Join(lists, " or "))
}

// userCost ranks overloads as built-ins do, and then prefers exact types and a fixed number of arguments.
func userCost(def *udf.Definition, args []*expr.Expr) int {
	if def.Untyped {
		return impossible - 1
	}
	overload := takes(def.ParamTypes()...)
	overload.variadic = def.Variadic
	cost := overload.cost(args)
	if cost == impossible {
		return cost
	}
	cost *= 2 * (len(args) + 1)
	for i, arg := range args {
		if !arg.Type.Equal(overload.param(i)) {
			cost += 2
		}
	}
	if def.Variadic {
		cost++
	}
	return cost
}

func coerceArguments(ctx *Context, def *udf.Definition, args []*expr.Expr) ([]*expr.Expr, error) {
	out := slices.Clone(args)
	for i, arg := range args {
		var err error
		switch {
		case !def.Untyped:
			out[i], err = Coerce(ctx, arg, def.Params[min(i, len(def.Params)-1)].Type)
		case arg.Type.IsText():
			out[i], err = Cast(ctx, arg, text)
		case arg.Type.IsNested():
			err = errs.Query("a Java function cannot take %s", arg.Type)
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// RunUser has the statement's host compute one call.
func (c *Context) RunUser(a *vector.Arena, call *udf.Call) (*vector.Vector, error) {
	if c.standIn == nil {
		return c.UDFs.Host().Run(cmp.Or(c.running, context.Background()), a, call)
	}
	done := make(chan struct{})
	defer close(done)
	defer time.AfterFunc(patience, func() { c.standIn(done) }).Stop()
	return c.UDFs.Host().Run(c.running, a, call)
}

func (c *Context) userKernel(e *expr.Expr) (kernel.Kernel, error) {
	if c.UDFs == nil {
		return kernel.Kernel{}, errs.Query("the user-defined function %s cannot be used here", e.Name)
	}
	name, stage := udf.SplitStage(e.Name)
	routine := c.UDFs.Routines[name]
	return kernel.Kernel{SeesNulls: true, Volatile: e.Volatile, Run: func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		out, err := c.runWanted(f, routine.NewCall(stage), args)
		if err != nil {
			f.Abort(err)
		}
		return out
	}}, nil
}

// runWanted keeps from a function the rows that a condition shields it from, and gives it the others in batches.
func (c *Context) runWanted(f *kernel.Frame, call *udf.Call, args []*vector.Vector) (*vector.Vector, error) {
	a := f.Arena
	rows := vector.Batch{Len: f.Len, Columns: a.Vectors(len(args))}
	for i, arg := range args {
		rows.Columns[i] = kernel.Expand(a, arg, f.Len)
	}
	var wanted []bool
	if skipped := f.Skipped(); skipped != nil {
		if simd.Count(skipped) == f.Len {
			return kernel.Null(a, f.Result), nil
		}
		wanted = vector.Inverted(a, skipped)
		rows = rows.Compress(a, wanted)
	}
	size := c.Options.BatchSize
	parts := a.Vectors((rows.Len + size - 1) / size)
	for i := range parts {
		var err error
		call.Input = rows.Slice(a, i*size, min((i+1)*size, rows.Len))
		if parts[i], err = c.RunUser(a, call); err != nil {
			return nil, err
		}
	}
	out := parts[0]
	if len(parts) > 1 {
		out = vector.Concat(a, parts)
	}
	if wanted != nil {
		out = vector.Expand(a, out, wanted)
	}
	return out, nil
}

// AsResult casts the body of a function to its declared type. Numbers take that type as they
// would with CAST, unless that would cut off a fraction.
func AsResult(ctx *Context, body *expr.Expr, declared types.Type) (*expr.Expr, error) {
	if body.Type.IsInteger() && declared.IsInteger() || body.Type.IsNumeric() && declared.IsNumeric() && !declared.IsInteger() {
		return Cast(ctx, body, declared)
	}
	return Coerce(ctx, body, declared)
}
