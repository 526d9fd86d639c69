package analyzer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/function/aggregate"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/sql/parser"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/udf"
)

// Functions in SQL that call each other can multiply a short text.
const (
	maxInlinedDepth = 100
	maxInlined      = 50_000
)

// A FunctionCatalog is a Catalog that also has user-defined functions.
type FunctionCatalog interface {
	// UserFunctions returns the overloads of a name, which are all aggregates or all not.
	UserFunctions(ctx context.Context, database, name string) ([]*udf.Definition, error)
	// Link readies a routine for the statement, and returns its name in the plan.
	Link(r *udf.Routine) (string, error)
}

// userCalls is the analyzer's state for user-defined functions.
type userCalls struct {
	// creating is the function whose body is being checked, which is not yet in the catalog.
	creating *udf.Definition
	open     []string // the signatures whose bodies are being bound
	inlined  int
	// aggregates has the routine that each call of an aggregate has last been linked to.
	aggregates map[*ast.Call]string
}

// IsBuiltIn reports whether a name without a database means a built-in function.
func IsBuiltIn(name string) bool {
	return function.Exists(name) || aggregate.Exists(name) || slices.Contains([]string{"grouping", "grouping_id", "unnest"}, name)
}

func isUserCall(c *ast.Call) bool {
	return c.Database != builtinDatabase && (c.Database != "" || !IsBuiltIn(c.Name))
}

// CheckBody makes sure that a function in SQL can be called.
func CheckBody(ctx context.Context, env *Env, def *udf.Definition) error {
	a := newAnalyzer(ctx, env, def.Body)
	a.user.creating = def
	args := make([]*expr.Expr, len(def.Params))
	for i, p := range def.Params {
		args[i] = a.plan.NewColumn(p.Name, p.Type).Ref()
	}
	_, err := a.inline(def, args)
	return err
}

func (a *analyzer) overloads(c *ast.Call) (defs []*udf.Definition, err error) {
	database := cmp.Or(c.Database, a.database)
	if functions, ok := a.catalog.(FunctionCatalog); ok {
		if defs, err = functions.UserFunctions(a.ctx, database, c.Name); err != nil {
			return nil, err
		}
		if fallback := a.functions.Options.FallbackDBForFunctions; len(defs) == 0 && c.Database == "" && fallback != "" {
			if defs, err = functions.UserFunctions(a.ctx, fallback, c.Name); err != nil {
				return nil, err
			}
		}
	}
	if def := a.user.creating; def != nil && def.Database == database && def.Name == c.Name {
		defs = append([]*udf.Definition{def}, defs...)
	}
	switch {
	case len(defs) > 0:
		return defs, nil
	case c.Database == "":
		return nil, unknownFunction(c.Name)
	}
	return nil, errs.Query("there is no function called %s.%s", c.Database, c.Name)
}

func (b *binder) userCall(c *ast.Call) (*expr.Expr, error) {
	defs, err := b.overloads(c)
	switch {
	case err != nil:
		return nil, err
	case defs[0].IsAggregate():
		return b.userAggregate(c)
	case c.Over != nil || c.Star || c.Distinct || c.IgnoreNulls || c.Filter != nil || c.OrderBy != nil || c.WithinGroup != nil:
		return nil, errs.Query("%s is not an aggregate or analytic function", defs[0].FullName())
	}
	if slices.ContainsFunc(defs, func(def *udf.Definition) bool { return def.Language == udf.SQL }) {
		b = b.branching() // a body may shield its arguments as CASE does
	}
	args, err := b.bindAll(c.Args...)
	if err != nil {
		return nil, err
	}
	def, args, err := function.ChooseOverload(b.functions, defs, args)
	if err != nil {
		return nil, err
	}
	if def.Language == udf.SQL {
		return b.inline(def, args)
	}
	name, err := b.link(def, args)
	if err != nil {
		return nil, err
	}
	return b.routineCall(name, udf.Whole, args...), nil
}

func (a *analyzer) link(def *udf.Definition, args []*expr.Expr) (string, error) {
	r := &udf.Routine{Definition: *def, Constants: map[int]types.Value{}}
	for i, arg := range args {
		if r.Args = append(r.Args, arg.Type); def.Language == udf.Java && arg.IsConstant() {
			if literal, err := a.fold(arg); err == nil { // An error counts only if a row gets there.
				r.Constants[i] = literal.Value
			}
		}
	}
	return a.catalog.(FunctionCatalog).Link(r)
}

func (a *analyzer) routineCall(name string, stage udf.Stage, args ...*expr.Expr) *expr.Expr {
	r := a.functions.UDFs.Routines[name]
	return expr.NewCall(name+string(stage), r.Returns, args, r.Volatile, true)
}

// userAggregate binds an aggregate of states, and the call that finalizes one. Like most built-ins,
// the aggregate is then NULL over no rows and can be computed in parts.
func (b *binder) userAggregate(c *ast.Call) (*expr.Expr, error) {
	if c.Star || c.IgnoreNulls || c.OrderBy != nil || c.WithinGroup != nil {
		return nil, errs.Query("%s is a user-defined aggregate, which takes no *, IGNORE NULLS or ORDER BY of its own", c.Name)
	}
	bind := b.aggregateCall
	if c.Over != nil {
		bind = b.windowCall
	}
	state, err := bind(c)
	if err != nil {
		return nil, err
	}
	return b.routineCall(b.user.aggregates[c], udf.Finalize, state), nil
}

// resolveUser is aggregate.Resolve for userAggregate.
func (a *analyzer) resolveUser(c *ast.Call, call plan.Call, args []*expr.Expr) (plan.Call, error) {
	defs, err := a.overloads(c)
	if err != nil {
		return call, err
	}
	def, args, err := function.ChooseOverload(a.functions, defs, args)
	if err != nil {
		return call, err
	}
	name, err := a.link(def, args)
	if a.user.aggregates == nil {
		a.user.aggregates = map[*ast.Call]string{}
	}
	a.user.aggregates[c] = name
	call.Function, call.Args, call.Column.Type = name+string(udf.Update), args, udf.State
	return call, err
}

// inline returns the body of a function with arguments in place of its parameters.
func (a *analyzer) inline(def *udf.Definition, args []*expr.Expr) (*expr.Expr, error) {
	switch a.user.inlined++; {
	case slices.Contains(a.user.open, def.Signature()):
		return nil, errs.Query("the function %s is defined in terms of itself", def.Signature())
	case len(a.user.open) >= maxInlinedDepth || a.user.inlined > maxInlined:
		return nil, errs.Query("functions in SQL call each other too much; the limits are %d levels and %d calls", maxInlinedDepth, maxInlined)
	}
	defer func(text textContext, open []string) { a.textContext, a.user.open = text, open }(a.textContext, a.user.open)
	a.textContext, a.user.open = textContext{sql: def.Body, catalog: a.catalog, database: def.Database}, append(a.user.open, def.Signature())

	params := &relation{}
	for i, p := range def.Params {
		params.columns = append(params.columns, column{name: p.Name, label: p.Name, value: args[i]})
	}
	var body *expr.Expr
	parsed, err := parser.ParseExpr(def.Body)
	if err == nil {
		body, err = a.binder(&scope{tables: []*relation{params}}, "the body of a function").bind(parsed)
	}
	if err == nil {
		body, err = function.AsResult(a.functions, body, def.Returns)
	}
	if _, nested := errors.AsType[inFunction](err); nested {
		return nil, err
	} else if err != nil {
		return nil, inFunction{fmt.Errorf("in the function %s: %w", def.FullName(), err)}
	}
	for i, arg := range args {
		if arg.Any(func(e *expr.Expr) bool { return e.Volatile && occurrences(body, e) > occurrences(arg, e) }) {
			return nil, errs.Query("%s uses %s more than once, and %.100s would differ each time; compute it in a subquery first",
				def.FullName(), def.Params[i].Name, arg)
		}
	}
	return body, nil
}

// An inFunction is an error that names the innermost function that it arose in.
type inFunction struct{ error }

func (e inFunction) Unwrap() error { return e.error }

// occurrences counts the places of one node.
func occurrences(e, node *expr.Expr) (n int) {
	e.Any(func(candidate *expr.Expr) bool {
		if candidate == node {
			n++
		}
		return false
	})
	return n
}
