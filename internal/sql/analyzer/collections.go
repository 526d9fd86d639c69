package analyzer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/suggest"
	"github.com/oribi-sql/oribi/internal/types"
)

func notCollection(name ast.Path, t types.Type) error {
	return errs.Query("%s is of type %s, but only an ARRAY or a MAP can be unnested", name, t)
}

func (a *analyzer) newCollection(value *expr.Expr) plan.Collection {
	return plan.Collection{Expr: value, Element: a.derive("item", value.Type.Element(), value),
		Position: a.plan.NewColumn("pos", types.BigInt)}
}

// elementTable presents a collection as a table of item and pos, or of key and value. If the item or
// value is a struct, its fields are columns too, and * shows them in its place.
func elementTable(name string, c plan.Collection) *relation {
	element := c.Element.Ref()
	r := &relation{name: name, columns: []column{
		{name: "pos", label: "pos", value: c.Position.Ref(), hidden: true},
		{name: "item", label: "item", value: element},
	}}
	if c.Expr.Type.ID == types.MapID {
		r.columns = fieldColumns(element, "")
	}
	if last := &r.columns[1]; last.value.Type.ID == types.StructID {
		last.hidden = true
		for _, f := range fieldColumns(last.value, "") {
			if f.name == r.columns[0].name || f.name == r.columns[1].name {
				f.name = r.columns[1].name + "." + f.name
			}
			r.columns = append(r.columns, f)
		}
	}
	return r
}

// step finds the column that a path into a table starts with.
func (r *relation) step(path ast.Path) (match, error) {
	positions := r.find(path[0])
	if len(positions) != 1 && r.denial != nil {
		return match{}, r.denial
	} else if len(positions) != 1 {
		return match{}, errs.Query("%s has no column %s%s", r.name, path[0], suggest.Hint(path[0], r.names()))
	}
	return match{&r.columns[positions[0]], path[1:]}, nil
}

// collectionPath unnests every collection along a path, and presents the last one as a table.
func (a *analyzer) collectionPath(input plan.Node, m match, whole ast.Path) (source, error) {
	a.referenced.AddUsed(m.column.value)
	value, name, rest := m.column.value, m.column.name, m.rest
	for value.Type.ID == types.StructID && len(rest) > 0 {
		var err error
		if value, err = field(value, rest[0]); err != nil {
			return source{}, err
		}
		name, rest = rest[0], rest[1:]
	}
	if !value.Type.IsCollection() {
		return source{}, notCollection(whole[:len(whole)-len(rest)], value.Type)
	}
	collection := a.newCollection(value)
	node, elements := &plan.Unnest{Input: input, Collections: []plan.Collection{collection}}, elementTable(name, collection)
	if len(rest) == 0 {
		return single(node, elements), nil
	}
	next, err := elements.step(rest)
	if err != nil {
		return source{}, err
	}
	return a.collectionPath(node, next, whole)
}

// collection binds an argument of UNNEST or explode, and returns the name that its table would have.
func (b *binder) collection(arg ast.Expr) (value *expr.Expr, name string, err error) {
	if value, err = b.bind(arg); err != nil {
		return nil, "", err
	}
	if ref, ok := arg.(*ast.ColumnRef); ok {
		name = ref.Path[len(ref.Path)-1]
	}
	if !value.Type.IsCollection() {
		return nil, "", b.locate(arg, notCollection(ast.Path{ast.Label(arg)}, value.Type))
	}
	return value, name, nil
}

// unnest analyzes UNNEST in FROM. Each argument becomes a table, as in Impala, unless there is a
// list of column names, as in standard SQL.
func (f *fromBuilder) unnest(u *ast.Unnest, outer *scope) (source, error) {
	if s, ok := f.unnestStored(u, outer); ok {
		return s, f.locate(u, f.nameUnnest(u, s.node.(*plan.Unnest), &s))
	}
	b := f.newBlock(source{node: oneRow()}, lateral(outer))
	node := &plan.Unnest{Input: oneRow()}
	s := source{node: node}
	for _, arg := range u.Args {
		value, name, err := b.binder("UNNEST").collection(arg)
		if err != nil {
			return source{}, err
		}
		collection := f.newCollection(value)
		node.Input = b.subqueries.attach(node.Input, value)
		node.Collections = append(node.Collections, collection)
		s.tables = append(s.tables, elementTable(name, collection))
	}
	return s, f.locate(u, f.nameUnnest(u, node, &s))
}

// unnestStored analyzes an UNNEST whose paths start at a table that is not in FROM. They may differ in their last names only.
func (f *fromBuilder) unnestStored(u *ast.Unnest, outer *scope) (source, bool) {
	first, ok := u.Args[0].(*ast.ColumnRef)
	if !ok || len(first.Path) < 2 {
		return source{}, false
	}
	if m, err := lateral(outer).lookup(first.Path); m.column != nil || err != nil {
		return source{}, false
	}
	if len(u.Args) == 1 {
		s, err := f.tableRef(&ast.NamedTable{Pos: first.Pos, Path: first.Path, Alias: u.Alias}, outer)
		_, ok := s.node.(*plan.Unnest)
		return s, ok && err == nil
	}
	prefix := first.Path[:len(first.Path)-1]
	owner, err := f.tableRef(&ast.NamedTable{Pos: first.Pos, Path: prefix}, outer)
	if err != nil {
		return source{}, false
	}
	node := &plan.Unnest{Input: owner.node}
	s := source{node: node}
	for _, arg := range u.Args {
		ref, ok := arg.(*ast.ColumnRef)
		if !ok || !slices.Equal(ref.Path[:len(ref.Path)-1], prefix) {
			return source{}, false
		}
		value, name, err := f.binder(&scope{tables: owner.tables}, "UNNEST").collection(&ast.ColumnRef{Pos: ref.Pos, Path: ref.Path[len(prefix):]})
		if err != nil {
			return source{}, false
		}
		collection := f.newCollection(value)
		node.Collections, s.tables = append(node.Collections, collection), append(s.tables, elementTable(name, collection))
	}
	return s, true
}

func (f *fromBuilder) nameUnnest(u *ast.Unnest, node *plan.Unnest, s *source) error {
	if u.ArgAliases != nil && len(u.ArgAliases) != len(s.tables) {
		return errs.Query("UNNEST has %s but %d aliases", plural(len(s.tables), "argument"), len(u.ArgAliases))
	}
	for i, name := range u.ArgAliases {
		s.tables[i].name = name
	}
	if u.Alias.Name == "" && !u.WithOrdinality {
		return nil
	}
	if len(s.tables) > 1 || len(u.Alias.Columns) > 0 {
		s.tables = []*relation{wholeElements(node.Collections)}
	}
	if u.WithOrdinality {
		positions := []*expr.Expr{node.Collections[0].Position.Ref()}
		for _, c := range node.Collections[1:] {
			positions = []*expr.Expr{expr.New(expr.Coalesce, types.BigInt, positions[0], c.Position.Ref())}
		}
		ordinality, err := function.Operator(f.functions, expr.Add, positions[0], expr.NewLiteral(types.BigInt, types.IntValue(1)))
		if err != nil {
			return err
		}
		s.tables[0].columns = append(s.tables[0].columns, column{name: "ordinality", label: "ordinality", value: ordinality})
	}
	return s.tables[0].rename(u.Alias)
}

// wholeElements returns a table with one column for each array and two for each map.
func wholeElements(collections []plan.Collection) *relation {
	r := &relation{}
	for _, c := range collections {
		if c.Expr.Type.ID == types.MapID {
			r.columns = append(r.columns, fieldColumns(c.Element.Ref(), "")...)
		} else {
			r.columns = append(r.columns, column{name: "item", label: "item", value: c.Element.Ref()})
		}
	}
	return r
}

// lateralView analyzes Hive's explode and posexplode, whose columns have Hive's default names.
func (f *fromBuilder) lateralView(v *ast.LateralView, outer *scope) (source, error) {
	input, err := f.tableRef(v.Input, outer)
	if err != nil {
		return source{}, err
	}
	generator := v.Generator.Name
	if generator != "explode" && generator != "posexplode" || len(v.Generator.Args) != 1 {
		return source{}, f.errorf(v.Generator, "LATERAL VIEW takes explode or posexplode, of one collection")
	}
	b := f.newBlock(input, outer)
	value, _, err := b.binder("LATERAL VIEW").collection(v.Generator.Args[0])
	if err != nil {
		return source{}, err
	}
	node := &plan.Unnest{Input: b.subqueries.attach(input.node, value), Outer: v.Outer,
		Collections: []plan.Collection{f.newCollection(value)}}
	r, names := wholeElements(node.Collections), []string{"col"}
	if generator == "posexplode" {
		r.columns = slices.Insert(r.columns, 0, column{name: "pos", label: "pos", value: node.Collections[0].Position.Ref()})
		names = []string{"pos", "val"}
	}
	alias := v.Alias
	if alias.Columns == nil && value.Type.ID == types.ArrayID {
		alias.Columns = names
	}
	return source{node, append(slices.Clip(input.tables), r)}, f.locate(v, r.rename(alias))
}

// unnestCall binds UNNEST(array) in a select list. All those of one SELECT are zipped, before WHERE
// applies, and WHERE can name the element as array.item.
func (b *binder) unnestCall(c *ast.Call) (*expr.Expr, error) {
	if len(c.Args) != 1 {
		return nil, errs.Query("outside FROM, UNNEST takes one array")
	}
	inner := *b
	inner.clause, inner.allowAggregates, inner.allowWindows, inner.allowUnnest = "the argument of UNNEST", false, false, false
	value, name, err := inner.collection(c.Args[0])
	if err != nil {
		return nil, err
	}
	if b.block != nil {
		for _, known := range b.block.unnests {
			if known.Expr.Equal(value) && b.clause != inner.clause {
				return known.Element.Ref(), nil
			}
		}
	}
	if !b.allowUnnest {
		return nil, errs.Query("UNNEST is not allowed in %s", b.clause)
	}
	collection := b.newCollection(value)
	b.block.unnests = append(b.block.unnests, collection)
	b.block.input.Add(collection.Element.ID)
	b.block.input.Add(collection.Position.ID)
	elements := elementTable(name, collection)
	for i := range elements.columns {
		elements.columns[i].hidden, elements.columns[i].merged = true, true
	}
	b.block.scope.tables = append(slices.Clip(b.block.scope.tables), elements)
	return collection.Element.Ref(), nil
}
