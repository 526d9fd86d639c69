package ast

import "github.com/oribi-sql/oribi/internal/types"

// Expr is a scalar expression.
type Expr interface {
	Node
	expr()
}

// LiteralKind tells how the text of a literal is to be read.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral      LiteralKind = iota
	BoolLiteral                  // "true" or "false"
	NumberLiteral                // as written, with a leading minus sign folded in
	StringLiteral                // escapes already replaced
	DateLiteral                  // DATE '...'
	TimestampLiteral             // TIMESTAMP '...'
)

// Literal is a constant.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// ColumnRef is a column, possibly qualified and possibly followed by fields.
type ColumnRef struct {
	Pos
	Path Path
}

// Op is an operator, in its canonical spelling.
type Op string

// The operators. Synonyms map to one of these: <> to !=, && to AND, prefix !
// to NOT, <=> to IS NOT DISTINCT FROM, and RLIKE to REGEXP.
const (
	OpOr          Op = "or"
	OpAnd         Op = "and"
	OpNot         Op = "not"
	OpBars        Op = "||" // OR on booleans, concatenation on strings
	OpEq          Op = "="
	OpNe          Op = "!="
	OpLt          Op = "<"
	OpLe          Op = "<="
	OpGt          Op = ">"
	OpGe          Op = ">="
	OpDistinct    Op = "is distinct from"
	OpNotDistinct Op = "is not distinct from"
	OpLike        Op = "like"
	OpILike       Op = "ilike"
	OpRLike       Op = "rlike"
	OpRegexp      Op = "regexp"
	OpIRegexp     Op = "iregexp"
	OpAdd         Op = "+"
	OpSub         Op = "-"
	OpMul         Op = "*"
	OpDiv         Op = "/"
	OpIntDiv      Op = "div"
	OpMod         Op = "%"
	OpBitAnd      Op = "&"
	OpBitOr       Op = "|"
	OpBitXor      Op = "^"
	OpBitNot      Op = "~"
	OpFactorial   Op = "!"
)

// Unary is NOT x, -x, +x, ~x or x!.
type Unary struct {
	Pos
	Op      Op
	Operand Expr
}

// Binary is an arithmetic, bitwise or comparison operator, or ||.
type Binary struct {
	Pos
	Op          Op
	Left, Right Expr
}

// Logical is a chain of ANDs or of ORs. It is flat, so that a long generated
// predicate does not count as deep.
type Logical struct {
	Pos
	Op       Op
	Operands []Expr
}

// Like is [NOT] LIKE, ILIKE, REGEXP or IREGEXP.
type Like struct {
	Pos
	Op               Op
	Not              bool
	Operand, Pattern Expr
	Escape           Expr // nil if absent
}

// IsTest is the value that an IS predicate tests for.
type IsTest string

// The IS predicates. IS UNKNOWN is IS NULL for booleans only.
const (
	IsNull    IsTest = "null"
	IsTrue    IsTest = "true"
	IsFalse   IsTest = "false"
	IsUnknown IsTest = "unknown"
)

// Is is x IS [NOT] NULL, TRUE, FALSE or UNKNOWN.
type Is struct {
	Pos
	Operand Expr
	Not     bool
	Test    IsTest
}

// Between is x [NOT] BETWEEN low AND high.
type Between struct {
	Pos
	Not                bool
	Operand, Low, High Expr
}

// InList is x [NOT] IN (a, b, ...).
type InList struct {
	Pos
	Not     bool
	Operand Expr
	List    []Expr
}

// InQuery is x [NOT] IN (query).
type InQuery struct {
	Pos
	Not     bool
	Operand Expr
	Query   *Query
}

// Quantified is x op ANY (query) or x op ALL (query).
type Quantified struct {
	Pos
	Op      Op
	All     bool
	Operand Expr
	Query   *Query
}

// Exists is EXISTS (query).
type Exists struct {
	Pos
	Query *Query
}

// Subquery is a query used as a value.
type Subquery struct {
	Pos
	Query *Query
}

// Paren is an expression in parentheses, which show in its column label.
type Paren struct {
	Pos
	Inner Expr
}

// Unparen strips the parentheses around e.
func Unparen(e Expr) Expr {
	for {
		p, ok := e.(*Paren)
		if !ok {
			return e
		}
		e = p.Inner
	}
}

// Either is text that || lets one read in two ways. In Impala it binds as loosely as OR, so that
// a = 1 || b = 2 works; in standard SQL it binds more tightly than =, so that a || b = 'xy' does.
// Standard applies only if the types do not fit Impala's reading.
type Either struct {
	Pos
	Impala, Standard Expr
}

// Row is a parenthesized list of two or more values, as in (a, b) IN (...).
type Row struct {
	Pos
	Items []Expr
}

// Case is a searched CASE, or a simple one if Operand is set.
type Case struct {
	Pos
	Operand Expr
	Whens   []When
	Else    Expr // nil if absent
}

// When is one branch of a CASE.
type When struct {
	Condition, Result Expr
}

// Cast is CAST or TRY_CAST.
type Cast struct {
	Pos
	Operand Expr
	Type    types.Type
	Format  *string // the FORMAT pattern, if any, with its escapes as written
	Try     bool
}

// Interval is INTERVAL amount unit. It is only valid in date arithmetic and in
// RANGE frames.
type Interval struct {
	Pos
	Amount Expr
	Unit   string // singular and lower case: "year" to "nanosecond"
	Plural bool   // how Unit was written, for the column label
}

// Extract is EXTRACT(field FROM x).
type Extract struct {
	Pos
	Field   string
	Operand Expr
}

// Subscript is array[index] or map[key].
type Subscript struct {
	Pos
	Operand, Index Expr
}

// Field is the field of a struct that is not named by a plain path: f(x).name.
type Field struct {
	Pos
	Operand Expr
	Name    string
}

// Call is a scalar, aggregate or analytic function call. The parser turns
// special forms such as SUBSTRING(x FROM 1 FOR 2) into ordinary calls.
type Call struct {
	Pos
	Database    string // empty unless the name is qualified
	Name        string
	Args        []Expr
	Star        bool // count(*)
	Distinct    bool
	IgnoreNulls bool
	OrderBy     []OrderItem // f(x ORDER BY y)
	WithinGroup []OrderItem // f(x) WITHIN GROUP (ORDER BY y)
	Filter      Expr        // FILTER (WHERE ...)
	Over        *Window
}

// Window is the specification after OVER or in a WINDOW clause.
type Window struct {
	Pos
	Base        string // the named window that this one extends, if any
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame
}

// Frame is ROWS, GROUPS or else RANGE, BETWEEN Start AND End.
type Frame struct {
	Pos
	Rows, Groups bool
	Start, End   FrameBound
}

// BoundKind is the kind of a frame's edge. Kinds are ordered along the partition.
type BoundKind uint8

// The kinds of frame edge.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameBound is one edge of a frame.
type FrameBound struct {
	Kind   BoundKind
	Offset Expr // for Preceding and Following
}

func (*Literal) expr()    {}
func (*ColumnRef) expr()  {}
func (*Unary) expr()      {}
func (*Binary) expr()     {}
func (*Logical) expr()    {}
func (*Like) expr()       {}
func (*Is) expr()         {}
func (*Between) expr()    {}
func (*InList) expr()     {}
func (*InQuery) expr()    {}
func (*Quantified) expr() {}
func (*Exists) expr()     {}
func (*Subquery) expr()   {}
func (*Paren) expr()      {}
func (*Either) expr()     {}
func (*Row) expr()        {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*Interval) expr()   {}
func (*Extract) expr()    {}
func (*Subscript) expr()  {}
func (*Field) expr()      {}
func (*Call) expr()       {}
