// Package function says what SQL's operators and scalar functions mean: which types they take and
// give, and which kernel computes them.
//
// A built-in is one [Scalar], registered beside its body. Its examples are run as tests, and with
// its signatures they make its entry in docs/functions.md.
package function

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/suggest"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/udf"
)

// A Context is what is known when a statement starts. It is plain data, and travels with the plan.
type Context struct {
	Options        *options.Options
	Now            time.Time
	User, Database string
	Session        string      // for current_session()
	Coordinator    string      // the host name of the node that took the statement
	Version        string      // for version()
	UDFs           *udf.Linked // nil unless the statement calls a user's code

	running context.Context // nil if nothing can cancel the statement
	signal  *interrupt.Signal
	standIn func(done <-chan struct{}) // nil while the statement is planned
}

// Until returns a copy whose functions stop once running is done. standIn, unless nil, makes up for the
// core of a worker that is held up in a function, until done is closed.
func (c Context) Until(running context.Context, standIn func(done <-chan struct{})) *Context {
	c.running, c.signal, c.standIn = running, interrupt.When(running), standIn
	return &c
}

// A Scalar is a built-in function.
type Scalar struct {
	Name      string // names that start with $ are for the engine's own use
	Aliases   []string
	Doc       string
	Examples  []Example
	Overloads []Overload
}

// An Example is an expression and how its value is shown, under the default options.
type Example struct{ SQL, Want string }

// A Category is a section of the reference.
type Category struct {
	Title     string
	Functions []*Scalar
}

var (
	byName     = map[string]*Scalar{}
	categories []Category
)

func register(title string, functions ...*Scalar) {
	i := slices.IndexFunc(categories, func(c Category) bool { return c.Title == title })
	if i < 0 {
		i, categories = len(categories), append(categories, Category{Title: title})
	}
	categories[i].Functions = append(categories[i].Functions, functions...)
	for _, f := range functions {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if byName[name] != nil {
				panic("function: " + name + " is registered twice")
			}
			byName[name] = f
		}
	}
}

// Categories returns every built-in, for the reference.
func Categories() []Category { return categories }

// Exists reports whether a scalar function has this name.
func Exists(name string) bool { return byName[strings.ToLower(name)] != nil }

// Names returns the names that users can call, sorted.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(byName)), func(name string) bool { return name[0] < 'a' || name[0] > 'z' })
}

// Call returns a call of the named function, with its arguments cast to the overload that fits
// them best. Functions that stand for an operator come back as that operator.
func Call(ctx *Context, name string, args ...*expr.Expr) (*expr.Expr, error) {
	name = strings.ToLower(name)
	f := byName[name]
	if f == nil {
		return nil, errs.Query("there is no function called %s%s", name, suggest.Hint(name, Names()))
	}
	overload := f.best(args)
	if overload == nil {
		return nil, errs.Query("%s cannot take (%s); it takes %s", name, typeList(args), strings.Join(f.parameterLists(), " or "))
	}
	args, err := overload.cast(ctx, args)
	if err != nil {
		return nil, err
	}
	if overload.expand != nil {
		return overload.expand(ctx, args)
	}
	result := overload.result
	if overload.resultOf != nil {
		if result, err = overload.resultOf(ctx, args); err != nil {
			return nil, errs.Query("%s: %w", strings.TrimPrefix(name, "$"), err)
		}
	}
	return expr.NewCall(f.Name, result, args, overload.kernel.Volatile, overload.fallible), nil
}

// best returns the overload that needs the mildest casts, and of several the first.
func (f *Scalar) best(args []*expr.Expr) *Overload {
	var best *Overload
	least := impossible
	for i := range f.Overloads {
		if cost := f.Overloads[i].cost(args); cost < least {
			best, least = &f.Overloads[i], cost
		}
	}
	return best
}

func typeList(args []*expr.Expr) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	return strings.Join(names, ", ")
}

func (f *Scalar) parameterLists() []string {
	var lists []string
	for _, o := range f.Overloads {
		lists = append(lists, o.Parameters())
	}
	return lists
}

// Short names for signatures. A DECIMAL, CHAR or nested type without parameters takes any of its kind.
var (
	boolean    = types.Boolean
	tinyint    = types.TinyInt
	smallint   = types.SmallInt
	integer    = types.Int
	bigint     = types.BigInt
	float      = types.Float
	double     = types.Double
	text       = types.String
	binaryText = types.Binary
	date       = types.Date
	timestamp  = types.Timestamp
	anyDecimal = types.Type{ID: types.DecimalID}
	anyChar    = types.Type{ID: types.CharID}
	anyArray   = types.Type{ID: types.ArrayID}
	anyMap     = types.Type{ID: types.MapID}
	anything   = types.Null
)

// An Overload is one signature of a function, with its body.
type Overload struct {
	// withSetting, if set, may give a better kernel, of the first argument alone, for a constant second one.
	withSetting func(setting string) (kernel.Kernel, bool)

	params   []types.Type
	required int
	variadic bool // the last parameter may repeat
	fallible bool // data, and not only a mistaken constant, can make it fail
	result   types.Type
	// resultOf replaces result where that depends on the arguments, or where they need a check.
	resultOf typeRule
	kernel   kernel.Kernel
	// expand replaces the kernel in a function that stands for another expression.
	expand expansion
}

type (
	typeRule  func(ctx *Context, args []*expr.Expr) (types.Type, error)
	expansion func(ctx *Context, args []*expr.Expr) (*expr.Expr, error)
)

// takes starts an overload with its required parameters.
func takes(params ...types.Type) Overload { return Overload{params: params, required: len(params)} }

// maybe adds parameters that can be left out, from the right.
func (o Overload) maybe(params ...types.Type) Overload {
	o.params = slices.Concat(o.params, params)
	return o
}

// many lets the last parameter repeat.
func (o Overload) many() Overload {
	o.variadic = true
	return o
}

// gives sets the result type and the body.
func (o Overload) gives(result types.Type, run kernel.Func) Overload {
	o.result, o.kernel.Run = result, run
	return o
}

// means makes the overload stand for another expression.
func (o Overload) means(result types.Type, expand expansion) Overload {
	o.result, o.expand = result, expand
	return o
}

func (o Overload) typedBy(rule typeRule) Overload {
	o.resultOf = rule
	return o
}

// fusing promises what kernel.Kernel.Fuses does.
func (o Overload) fusing() Overload {
	o.kernel.Fuses = true
	return o
}

// seeingNulls leaves NULL arguments to the body.
func (o Overload) seeingNulls() Overload {
	o.kernel.SeesNulls = true
	return o
}

// failing keeps a call above the filters and joins that may shield it from bad values.
func (o Overload) failing() Overload {
	o.fallible = true
	return o
}

// trying makes a row NULL where it would fail.
func (o Overload) trying() Overload {
	o.fallible, o.kernel.NullOnError = false, true
	return o
}

func (o Overload) volatile() Overload {
	o.kernel.Volatile = true
	return o
}

// settingIs names what the second argument is, such as a format or a unit. A constant one must not
// be NULL and must pass check, so that a mistake shows before any row is read.
func (o Overload) settingIs(what string, check func(setting string) error) Overload {
	return o.typedBy(func(_ *Context, args []*expr.Expr) (types.Type, error) {
		switch setting := args[1]; {
		case setting.Op != expr.Literal:
			return o.result, nil
		case setting.Value.Null:
			return o.result, errs.Query("the %s cannot be NULL", what)
		default:
			return o.result, check(setting.Value.Str)
		}
	})
}

// likeFirst gives the result the type of the first argument.
func likeFirst(_ *Context, args []*expr.Expr) (types.Type, error) { return args[0].Type, nil }

// forEach makes an overload for each of some types.
func forEach(list []types.Type, overload func(t types.Type) Overload) []Overload {
	var overloads []Overload
	for _, t := range list {
		overloads = append(overloads, overload(t))
	}
	return overloads
}

func (o *Overload) param(i int) types.Type { return o.params[min(i, len(o.params)-1)] }

func (o *Overload) cost(args []*expr.Expr) int {
	if len(args) < o.required || len(args) > len(o.params) && !o.variadic {
		return impossible
	}
	total := 0
	for i, arg := range args {
		total = min(total+castCost(arg.Type, o.param(i)), impossible)
	}
	return total
}

func (o *Overload) cast(ctx *Context, args []*expr.Expr) ([]*expr.Expr, error) {
	out := slices.Clone(args)
	for i, arg := range args {
		to := o.param(i)
		if to.ID == types.DecimalID {
			to = asDecimal(arg.Type)
		} else if to.ID == types.NullID || to.ID == types.CharID || to.IsNested() {
			continue
		}
		var err error
		if out[i], err = Cast(ctx, arg, to); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func parameterName(t types.Type) string {
	if t.ID == types.NullID {
		return "any"
	}
	return t.ID.String()
}

// Parameters spells the overload's parameter list.
func (o *Overload) Parameters() string {
	var list strings.Builder
	for i, t := range o.params {
		if i >= o.required {
			list.WriteString("[")
		}
		if i > 0 {
			list.WriteString(", ")
		}
		list.WriteString(parameterName(t))
	}
	if o.variadic {
		list.WriteString(", ...")
	}
	return "(" + list.String() + strings.Repeat("]", len(o.params)-o.required) + ")"
}

// Result spells the overload's result type.
func (o *Overload) Result() string { return parameterName(o.result) }
