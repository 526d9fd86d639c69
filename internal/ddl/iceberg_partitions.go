package ddl

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/eval"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/sql/analyzer"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
)

// A partitionFilter is a condition on partition values, which it names as month(ts) or bucket(4, id)
// do. It matches no file whose spec lacks one of those fields.
type partitionFilter struct {
	*icebergTable
	fields    []spec.PartitionField
	columns   []expr.Column // parallel to fields
	predicate *expr.Expr
	verdicts  map[string]bool // by partition
	err       error
}

func (t *icebergTable) newPartitionFilter(stmt ast.Statement, conditions []ast.Expr) (*partitionFilter, error) {
	f := &partitionFilter{icebergTable: t, verdicts: map[string]bool{}}
	var predicates []*expr.Expr
	for _, condition := range conditions {
		rewritten := f.rewrite(condition)
		if f.err != nil {
			return nil, &ast.Error{SQL: stmt.SQL(), Pos: condition.Position(), Err: f.err}
		}
		bound, err := analyzer.Bind(t.env.Analyzer(false), stmt.SQL(), rewritten, f.columns)
		if err == nil {
			bound, err = function.Coerce(t.env.Functions, bound, types.Boolean)
		}
		if err != nil {
			return nil, err
		}
		predicates = append(predicates, bound)
	}
	f.predicate = expr.AllOf(predicates...)
	return f, nil
}

// rewrite replaces the partition fields in a condition by columns.
func (f *partitionFilter) rewrite(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.Logical:
		c := *e
		c.Operands = slices.Clone(e.Operands)
		for i, operand := range e.Operands {
			c.Operands[i] = f.rewrite(operand)
		}
		return &c
	case *ast.Unary:
		return &ast.Unary{Pos: e.Pos, Op: e.Op, Operand: f.rewrite(e.Operand)}
	case *ast.Binary:
		c := *e
		if _, flipped := e.Left.(*ast.Literal); flipped {
			f.compare(&c.Right, &c.Left)
		} else {
			f.compare(&c.Left, &c.Right)
		}
		return &c
	case *ast.Between:
		c := *e
		f.compare(&c.Operand, &c.Low, &c.High)
		return &c
	case *ast.InList:
		c := *e
		c.List = slices.Clone(e.List)
		var values []*ast.Expr
		for i := range c.List {
			values = append(values, &c.List[i])
		}
		f.compare(&c.Operand, values...)
		return &c
	case *ast.Is:
		c := *e
		f.compare(&c.Operand)
		return &c
	case *ast.Like:
		c := *e
		c.Operand = f.throughTruncation(e)
		f.compare(&c.Operand)
		return &c
	}
	f.compare(&e)
	return e
}

// throughTruncation lets s LIKE 'ab%' stand for truncate(n, s) LIKE 'ab%' where the two pick the same rows.
func (f *partitionFilter) throughTruncation(like *ast.Like) ast.Expr {
	column, isColumn := like.Operand.(*ast.ColumnRef)
	pattern, isLiteral := like.Pattern.(*ast.Literal)
	if !isColumn || !isLiteral || like.Op != ast.OpLike || like.Escape != nil || f.find(column, primitive.Transform{Name: primitive.Identity}) != nil {
		return like.Operand
	}
	prefix, isPrefix := strings.CutSuffix(pattern.Text, "%")
	for _, field := range f.Meta.Spec(f.Meta.SpecID).Fields {
		if t := field.Transform; isPrefix && !strings.ContainsAny(prefix, `%\`) && t.Name == primitive.Truncate && utf8.RuneCountInString(prefix) <= t.Width && f.find(column, t) != nil {
			return &ast.Call{Name: t.Name, Args: []ast.Expr{&ast.Literal{Text: strconv.Itoa(t.Width)}, column}}
		}
	}
	return like.Operand
}

// find returns a field that some spec has had, or nil.
func (f *partitionFilter) find(column *ast.ColumnRef, transform primitive.Transform) *spec.PartitionField {
	source := spec.Named(f.Schema.Fields, column.Path.String())
	for _, s := range f.Meta.Specs {
		for _, field := range s.Fields {
			if source != nil && field.SourceID == source.ID && field.Transform == transform {
				return &field
			}
		}
	}
	return nil
}

// compare replaces a field by its column, and the times that it is compared with by their numbers.
func (f *partitionFilter) compare(subject *ast.Expr, values ...*ast.Expr) {
	source, transform := ast.Unparen(*subject), primitive.Transform{Name: primitive.Identity}
	if call, ok := source.(*ast.Call); ok && len(call.Args) > 0 && len(call.Args) <= 2 {
		if width, ok := call.Args[0].(*ast.Literal); ok {
			transform.Width, _ = strconv.Atoi(width.Text) // Anything else matches no field.
		}
		source, transform.Name = call.Args[len(call.Args)-1], strings.TrimSuffix(call.Name, "s")
	}
	var field *spec.PartitionField
	if column, ok := source.(*ast.ColumnRef); ok {
		field = f.find(column, transform)
	}
	if field == nil || transform.Name == primitive.Void {
		f.err = errs.Query("%s is not a partition field of %s; write it as PARTITIONED BY SPEC does", ast.Label(*subject), f.Name())
		return
	}
	column := expr.Column{ID: expr.ColumnID(len(f.columns) + 1), Type: transform.Result(f.Meta.SourceType(*field)).SQL()}
	if column.Name = "partition field " + strconv.Itoa(int(column.ID)); transform.IsTemporal() {
		column.Type = types.Int
	}
	f.fields, f.columns, *subject = append(f.fields, *field), append(f.columns, column), &ast.ColumnRef{Pos: (*subject).Position(), Path: ast.Path{column.Name}}
	for _, value := range values {
		literal, ok := ast.Unparen(*value).(*ast.Literal)
		if !transform.IsTemporal() || ok && literal.Kind == ast.NumberLiteral && (transform.Name != primitive.Year || len(literal.Text) < 4) {
			continue // A small number counts from 1970, as the metadata does.
		}
		text := ast.Label(*value)
		if ok {
			text = literal.Text
		}
		n, err := transform.ParseText(text)
		if err != nil {
			f.err = err
		}
		*value = &ast.Literal{Pos: (*value).Position(), Kind: ast.NumberLiteral, Text: n.Int.String()}
	}
}

// matches notes a failure in err.
func (f *partitionFilter) matches(file *spec.File) bool {
	key := file.PartitionKey()
	if verdict, known := f.verdicts[key]; known {
		return verdict
	}
	values := map[expr.ColumnID]*expr.Expr{}
	for i, wanted := range f.fields {
		at := slices.IndexFunc(f.Meta.Spec(file.SpecID).Fields, func(own spec.PartitionField) bool {
			return own.SourceID == wanted.SourceID && own.Transform == wanted.Transform
		})
		if at < 0 {
			return false
		}
		shown := wanted.Transform.Result(f.Meta.SourceType(wanted)).Show(file.Partition[at], function.SessionZone(f.env.Options))
		values[f.columns[i].ID] = expr.NewLiteral(f.columns[i].Type, shown)
	}
	verdict, err := eval.Constant(f.env.Functions, f.predicate.Substitute(values))
	if err != nil {
		f.err = err
	}
	f.verdicts[key] = verdict.IsTrue()
	return verdict.IsTrue()
}

// filesIn returns the live files of the partitions that satisfy some conditions.
func (t *icebergTable) filesIn(stmt ast.Statement, conditions []ast.Expr) ([]*spec.File, error) {
	filter, err := t.newPartitionFilter(stmt, conditions)
	if err != nil {
		return nil, err
	}
	files, err := t.Files(t.env.Ctx, t.env.Tables.Store)
	if files = slices.DeleteFunc(files, func(f *spec.File) bool { return len(conditions) > 0 && !filter.matches(f) }); err != nil {
		return nil, err
	}
	return files, filter.err
}

func (t *icebergTable) dropPartitions(stmt *ast.AlterTable, action *ast.DropPartitions) (*statement.Work, error) {
	filter, err := t.newPartitionFilter(stmt, action.Partition)
	if err != nil {
		return nil, err
	}
	var dropped []*spec.File
	err = t.env.Change(t.Table, func(tx *iceberg.Tx) (err error) {
		// A file of a spec that is newer than this statement may be in any partition.
		dropped, err = tx.Drop(func(f *spec.File) bool { return t.Meta.Spec(f.SpecID) == nil || filter.matches(f) })
		switch {
		case err != nil:
			return err
		case filter.err != nil:
			return filter.err
		case len(dropped) == 0 && !action.IfExists:
			return errs.Query("no partition of %s matches", t.Name())
		}
		_, err = tx.Commit(false)
		return err
	})
	return statement.Summary("Dropped %d partition(s)", len(iceberg.Partitions(t.Meta, dropped))), err
}
