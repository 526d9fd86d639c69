package ast

// Query is a query with its WITH, ORDER BY and LIMIT clauses. It is both a
// statement and a part of other statements; at any depth, SQL returns the text
// of the whole statement.
type Query struct {
	Source
	Pos
	With    *With
	Body    QueryBody
	OrderBy []OrderItem
	Limit   Expr // nil if absent
	Offset  Expr // nil if absent
	// WithTies keeps the rows that sort as the last one within Limit does.
	WithTies bool
	// Text is set for a subquery in an expression: its own text, for the column label.
	Text string
}

// HasClauses reports whether the query orders or limits the rows of its body.
func (q *Query) HasClauses() bool { return q.OrderBy != nil || q.Limit != nil || q.Offset != nil }

// QueryBody is a *Select, *Values, *SetOperation or parenthesized *Query.
type QueryBody interface {
	Node
	queryBody()
}

// With is a list of common table expressions.
type With struct {
	Recursive bool
	Tables    []*CommonTable
}

// CommonTable is one entry of a WITH clause.
type CommonTable struct {
	Pos
	Name    string
	Columns []string
	Query   *Query
}

// NullOrder tells where NULLs sort.
type NullOrder uint8

// By default NULL sorts as the largest value.
const (
	NullsDefault NullOrder = iota
	NullsFirst
	NullsLast
)

// OrderItem is one sort key.
type OrderItem struct {
	Expr       Expr
	Descending bool
	Nulls      NullOrder
}

// Select is one SELECT block.
type Select struct {
	Pos
	Distinct     bool
	StraightJoin bool // as a keyword or as a hint
	Items        []SelectItem
	From         TableRef // nil if absent
	Where        Expr
	GroupBy      *GroupBy
	Having       Expr
	Windows      []NamedWindow
	Qualify      Expr
}

// SelectItem is an expression with an optional alias, or a star.
type SelectItem struct {
	Pos
	Expr  Expr  // nil for a star
	Star  *Star // nil for an expression
	Alias string
}

// Star is *, t.* or t.s.*, less the columns named by EXCEPT.
type Star struct {
	Qualifier Path
	Except    []Ident
}

// NamedWindow is one entry of a WINDOW clause.
type NamedWindow struct {
	Name   string
	Window *Window
}

// GroupBy is a GROUP BY clause. Its grouping sets are the cross product of
// those of its elements.
type GroupBy struct {
	Pos
	All      bool
	Elements []GroupingElement
}

// GroupingKind is the form of a GROUP BY element.
type GroupingKind uint8

// The forms of a GROUP BY element.
const (
	GroupPlain GroupingKind = iota // Lists has one entry
	GroupRollup
	GroupCube
	GroupSets // Sets is used instead of Lists
)

// GroupingElement is an expression, a list of them, ROLLUP, CUBE or GROUPING SETS.
type GroupingElement struct {
	Kind  GroupingKind
	Lists [][]Expr // the expressions of one list come and go together
	Sets  []GroupingElement
}

// Values is a VALUES list. Aliases in the first row name the columns.
type Values struct {
	Pos
	Rows [][]SelectItem
}

// SetOp is a set operator.
type SetOp string

// The set operators. MINUS is a synonym of EXCEPT.
const (
	Union     SetOp = "UNION"
	Intersect SetOp = "INTERSECT"
	Except    SetOp = "EXCEPT"
)

// SetOperation applies one operator to two or more operands, from the left.
type SetOperation struct {
	Pos
	Op       SetOp
	All      bool
	Operands []QueryBody
}

func (*Query) queryBody()        {}
func (*Select) queryBody()       {}
func (*Values) queryBody()       {}
func (*SetOperation) queryBody() {}

// TableRef is an item of a FROM clause.
type TableRef interface {
	Node
	tableRef()
}

// Alias is AS name(columns...). Both parts may be empty.
type Alias struct {
	Name    string
	Columns []string
}

// NamedTable is a table, a view, a common table, an Iceberg metadata table or
// the path of a nested collection. Only analysis can tell them apart.
type NamedTable struct {
	Pos
	Path   Path
	Alias  Alias
	AsOf   *AsOf
	Sample *Sample
}

// AsOf is FOR SYSTEM_TIME AS OF or FOR SYSTEM_VERSION AS OF.
type AsOf struct {
	ByVersion bool // Value is a snapshot id, or the name of a branch or tag
	Value     Expr
}

// Sample is TABLESAMPLE SYSTEM(Percent) [REPEATABLE(Seed)].
type Sample struct {
	Percent int
	Seed    *int64
}

// FileTable is FROM 'path': files read without a table definition.
type FileTable struct {
	Pos
	Path    string
	Options Properties
	Alias   Alias
}

// DerivedTable is a query in FROM.
type DerivedTable struct {
	Pos
	Lateral bool
	Query   *Query
	Alias   Alias
}

// Unnest is UNNEST(a, b, ...) in FROM, which walks its arrays side by side.
type Unnest struct {
	Pos
	Args           []Expr
	WithOrdinality bool
	Alias          Alias
	ArgAliases     []string // AS (x, y): one table alias for each argument
}

// LateralView is Hive's Input LATERAL VIEW [OUTER] explode(x) name AS columns.
type LateralView struct {
	Pos
	Input     TableRef
	Outer     bool
	Generator *Call
	Alias     Alias
}

// JoinKind is the kind of a join.
type JoinKind string

// The kinds of join. A comma is an inner join without a condition.
const (
	InnerJoin     JoinKind = "INNER JOIN"
	CrossJoin     JoinKind = "CROSS JOIN"
	LeftJoin      JoinKind = "LEFT OUTER JOIN"
	RightJoin     JoinKind = "RIGHT OUTER JOIN"
	FullJoin      JoinKind = "FULL OUTER JOIN"
	LeftSemiJoin  JoinKind = "LEFT SEMI JOIN"
	RightSemiJoin JoinKind = "RIGHT SEMI JOIN"
	LeftAntiJoin  JoinKind = "LEFT ANTI JOIN"
	RightAntiJoin JoinKind = "RIGHT ANTI JOIN"
)

// Join joins two table references. As in Impala, commas and JOINs have the same
// precedence and associate to the left.
type Join struct {
	Pos
	Kind        JoinKind
	Natural     bool
	Hints       []Hint
	Left, Right TableRef
	On          Expr
	Using       []Ident
}

// Pivot is Input PIVOT (Aggregates FOR Column IN (Values)).
type Pivot struct {
	Pos
	Input      TableRef
	Aggregates []SelectItem
	Column     *ColumnRef
	Values     []SelectItem
	Alias      Alias
}

// Unpivot is Input UNPIVOT (ValueColumn FOR NameColumn IN (Columns)).
type Unpivot struct {
	Pos
	Input        TableRef
	ExcludeNulls bool
	ValueColumn  string
	NameColumn   string
	Columns      []UnpivotColumn
	Alias        Alias
}

// UnpivotColumn is a column that UNPIVOT turns into rows.
type UnpivotColumn struct {
	Column *ColumnRef
	Label  Expr // nil means the column's name
}

func (*NamedTable) tableRef()   {}
func (*FileTable) tableRef()    {}
func (*DerivedTable) tableRef() {}
func (*Unnest) tableRef()       {}
func (*LateralView) tableRef()  {}
func (*Join) tableRef()         {}
func (*Pivot) tableRef()        {}
func (*Unpivot) tableRef()      {}
