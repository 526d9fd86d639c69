// Package expr is the typed expression tree that the analyzer builds, the optimizer rewrites and
// the evaluator runs. It is plain data, and immutable: a rewrite makes new nodes.
package expr

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/types"
)

// A ColumnID names a column within one query. Each is defined by exactly one plan node, so a
// reference stays valid wherever it is moved. 0 names none.
type ColumnID int32

// A Column is an output of a plan node.
type Column struct {
	ID   ColumnID
	Name string // for people only
	Type types.Type
}

// An Op is what a node computes. Operators that the optimizer reasons about have their own; every
// other function is a Call.
type Op uint8

// The operators. Arguments already have the types that the operator needs: casts are explicit.
const (
	ColumnRef Op = iota // the column with this ID
	Literal             // Value
	Param               // the result of the scalar subquery with this ID; a Literal by the time it is evaluated
	Call                // the function Name
	Cast                // Args[0] as Type
	TryCast             // Cast, with NULL for an error
	And                 // two or more arguments
	Or
	Not
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	Same   // <=>: equality that is TRUE for two NULLs, and never NULL
	IsNull // IS NOT NULL is Not(IsNull)
	In     // Args[0] IN (Args[1:])
	Add
	Sub
	Mul
	Div
	IntDiv
	Mod
	Neg
	Case     // condition, result, condition, result, ..., else
	Coalesce // the first argument that is not NULL
	Field    // field number Index of a struct
)

// An Expr is a node of the tree.
type Expr struct {
	Op       Op
	Volatile bool     // Call: two evaluations may differ, as with rand()
	Fallible bool     // Call: some values of its arguments are errors, as with to_timestamp()
	ID       ColumnID // ColumnRef, Param
	Index    int      // Field
	// Origin, for a volatile Call, is the same in all copies of one call in the text, which give one value
	// for a row. Equal ignores it.
	Origin int
	Type   types.Type
	Args   []*Expr
	Name   string      // Call: the function. ColumnRef: its name, for people only.
	Value  types.Value // Literal
}

// The BOOLEAN literals.
var (
	True  = NewLiteral(types.Boolean, types.BoolValue(true))
	False = NewLiteral(types.Boolean, types.BoolValue(false))
)

// Ref returns a reference to c.
func (c Column) Ref() *Expr { return &Expr{Op: ColumnRef, ID: c.ID, Name: c.Name, Type: c.Type} }

// Column returns the column that a ColumnRef refers to.
func (e *Expr) Column() Column { return Column{e.ID, e.Name, e.Type} }

// Refs returns a reference to each column.
func Refs(columns []Column) []*Expr {
	refs := make([]*Expr, len(columns))
	for i, c := range columns {
		refs[i] = c.Ref()
	}
	return refs
}

// NewLiteral returns a constant.
func NewLiteral(t types.Type, v types.Value) *Expr { return &Expr{Op: Literal, Type: t, Value: v} }

// NewNull returns the NULL of a type.
func NewNull(t types.Type) *Expr { return NewLiteral(t, types.NullValue) }

// New returns an operator whose arguments already have the right types.
func New(op Op, t types.Type, args ...*Expr) *Expr { return &Expr{Op: op, Type: t, Args: args} }

// Predicate is New for an operator that gives a BOOLEAN.
func Predicate(op Op, args ...*Expr) *Expr { return New(op, types.Boolean, args...) }

// IsComparison reports whether op is one of Eq to Ge.
func (op Op) IsComparison() bool { return op >= Eq && op <= Ge }

// Flipped returns the comparison that gives the same result with its arguments swapped.
func (op Op) Flipped() Op {
	switch op {
	case Lt:
		return Gt
	case Le:
		return Ge
	case Gt:
		return Lt
	case Ge:
		return Le
	}
	return op
}

// AllOf returns the conjunction of predicates, which is TRUE if there are none.
func AllOf(predicates ...*Expr) *Expr { return connect(And, True, predicates) }

// AnyOf returns the disjunction of predicates, which is FALSE if there are none.
func AnyOf(predicates ...*Expr) *Expr { return connect(Or, False, predicates) }

func connect(op Op, empty *Expr, predicates []*Expr) *Expr {
	switch len(predicates) {
	case 0:
		return empty
	case 1:
		return predicates[0]
	}
	return Predicate(op, slices.Clone(predicates)...)
}

// Conjuncts splits a predicate at its ANDs. TRUE and nil have none.
func Conjuncts(e *Expr) []*Expr {
	if e == nil || e.Op == Literal && e.Value.IsTrue() {
		return nil
	}
	if e.Op != And {
		return []*Expr{e}
	}
	var conjuncts []*Expr
	for _, arg := range e.Args {
		conjuncts = append(conjuncts, Conjuncts(arg)...)
	}
	return conjuncts
}

// Equal reports whether two trees are the same. Either may be nil.
func (e *Expr) Equal(f *Expr) bool {
	if e == f || e == nil || f == nil {
		return e == f
	}
	return e.Op == f.Op && e.ID == f.ID && e.Index == f.Index && (e.Op != Call || e.Name == f.Name) &&
		e.Type.Equal(f.Type) && e.Value.Identical(f.Value) && slices.EqualFunc(e.Args, f.Args, (*Expr).Equal)
}

// Hash returns a number that is the same for Equal trees, and seldom for others.
func (e *Expr) Hash() uint64 {
	const odd = 0x9E3779B97F4A7C15
	h := (uint64(e.Op)<<32|uint64(e.ID)+uint64(e.Index))*odd + e.Value.Int.Lo + math.Float64bits(e.Value.Float)
	if e.Value.Str != "" {
		h += maphash.String(hashSeed, e.Value.Str)
	}
	for _, arg := range e.Args {
		h = bits.RotateLeft64(h*odd, 31) + arg.Hash()
	}
	return h
}

var hashSeed = maphash.MakeSeed()

// An Index holds the positions of expressions in a list, by their hashes.
type Index map[uint64][]int

// Add appends e to the list, and returns its position.
func (x Index) Add(list *[]*Expr, e *Expr) int {
	hash := e.Hash()
	x[hash], *list = append(x[hash], len(*list)), append(*list, e)
	return len(*list) - 1
}

// Place is Add, unless the list has e already.
func (x Index) Place(list *[]*Expr, e *Expr) int {
	for _, i := range x[e.Hash()] {
		if (*list)[i].Equal(e) {
			return i
		}
	}
	return x.Add(list, e)
}

// Any reports whether some node of the tree satisfies test.
func (e *Expr) Any(test func(*Expr) bool) bool {
	if test(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Any(test) {
			return true
		}
	}
	return false
}

var lastOrigin atomic.Int64

// NewCall returns a call of a function that has been typed.
func NewCall(name string, t types.Type, args []*Expr, volatile, fallible bool) *Expr {
	call := &Expr{Op: Call, Name: name, Type: t, Args: args, Volatile: volatile, Fallible: fallible}
	if volatile {
		call.Origin = int(lastOrigin.Add(1))
	}
	return call
}

// IsVolatile reports whether two evaluations on the same row may differ.
func (e *Expr) IsVolatile() bool { return e.Any(func(n *Expr) bool { return n.Volatile }) }

// IsUserCall reports whether the node calls a user's code. No built-in has a dot in its name.
func (e *Expr) IsUserCall() bool { return e.Op == Call && strings.Contains(e.Name, ".") }

// IsConstant reports whether the tree can be evaluated without any input.
func (e *Expr) IsConstant() bool {
	return !e.Any(func(n *Expr) bool { return n.Volatile || n.Op == ColumnRef || n.Op == Param })
}

// MapArgs returns e with f applied to each argument, or e itself if none changes.
func (e *Expr) MapArgs(f func(*Expr) *Expr) *Expr {
	out := e
	for i, arg := range e.Args {
		if mapped := f(arg); mapped != arg {
			if out == e {
				changed := *e
				out, changed.Args = &changed, slices.Clone(e.Args)
			}
			out.Args[i] = mapped
		}
	}
	return out
}

// Rewrite applies f to every node, children first.
func (e *Expr) Rewrite(f func(*Expr) *Expr) *Expr {
	return f(e.MapArgs(func(arg *Expr) *Expr { return arg.Rewrite(f) }))
}

// Substitute replaces references to the columns in replacements.
func (e *Expr) Substitute(replacements map[ColumnID]*Expr) *Expr {
	return e.Rewrite(func(n *Expr) *Expr {
		if replacement := replacements[n.ID]; replacement != nil && n.Op == ColumnRef {
			return replacement
		}
		return n
	})
}

// Uncast strips the casts that change no stored value, such as INT to BIGINT.
func (e *Expr) Uncast() *Expr {
	for e.Op == Cast && keepsValues(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e
}

func keepsValues(from, to types.Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger(), from.IsFloating() && to.IsFloating():
		return from.ID <= to.ID
	case from.IsInteger() && to.ID == types.DecimalID:
		return to.Scale == 0 && to.Precision >= [...]uint8{3, 5, 10, 19}[from.ID-types.TinyIntID]
	case from.ID == types.DecimalID && to.ID == types.DecimalID:
		return from.Scale == to.Scale && from.Precision <= to.Precision
	}
	return from.Equal(to) || from.ID == types.VarcharID && to.ID == types.StringID
}
