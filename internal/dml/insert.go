package dml

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/analyzer"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/types"
)

func insert(env *statement.Env, stmt *ast.Insert) (*statement.Work, error) {
	def, err := env.Table(stmt.Table)
	if err == nil {
		def, err = env.Current(def)
	}
	if err != nil {
		return nil, err
	}
	columns := def.AllColumns()
	values, fed, err := mapColumns(env, stmt, def)
	if err != nil {
		return nil, err
	}
	write := &statement.Write{Def: def, Overwrite: stmt.Overwrite}
	if keys := values[len(def.Columns):]; len(keys) > 0 && !slices.Contains(keys, nil) {
		for _, key := range keys {
			write.Static = append(write.Static, key.Value)
		}
	}
	q := &plan.Query{Root: &plan.Values{Rows: [][]*expr.Expr{{}}}}
	if stmt.Query != nil {
		wanted := make([]types.Type, len(fed))
		for i, position := range fed {
			wanted[i] = columns[position].Type
		}
		if q, err = analyzer.AnalyzeAs(env.Ctx, env.Analyzer(false), stmt.Query, wanted); err != nil {
			return nil, err
		}
	}
	if len(q.Output) != len(fed) {
		return nil, errs.Query("the INSERT into %s needs values for %d columns, but the query returns %d", def.FullName(), len(fed), len(q.Output))
	}
	for i, position := range fed {
		values[position] = q.Output[i].Ref()
	}
	if err := fillDefaults(env, def, values); err != nil {
		return nil, err
	}
	return Store(env, q, values, write)
}

// mapColumns returns the constant that the PARTITION clause gives each column of def, or nil, and
// the positions of the columns that the query feeds, in its order.
func mapColumns(env *statement.Env, stmt *ast.Insert, def *catalog.Table) (values []*expr.Expr, fed []int, err error) {
	columns, stored := def.AllColumns(), len(def.Columns)
	values = make([]*expr.Expr, len(columns))
	for i := range columns {
		// Without either list, the query feeds the partition columns too.
		if stmt.Columns == nil && (i < stored || stmt.Partition == nil) {
			fed = append(fed, i)
		}
	}
	claim := func(name string) (int, error) {
		i := catalog.ColumnIndex(columns, name)
		if i < 0 {
			return 0, statement.NoSuchColumn(def, "column", name, columns)
		} else if values[i] != nil || slices.Contains(fed, i) {
			return 0, errs.Query("the INSERT names column %s twice", name)
		}
		return i, nil
	}
	for _, name := range stmt.Columns {
		i, err := claim(name.Name)
		if err != nil {
			return nil, nil, err
		}
		fed = append(fed, i)
	}
	for _, entry := range stmt.Partition {
		if statement.IsIceberg(def) {
			return nil, nil, errs.Query("an INSERT into an Iceberg table takes no PARTITION clause; give %s as any other column", entry.Column)
		} else if catalog.ColumnIndex(def.PartitionColumns, entry.Column) < 0 {
			return nil, nil, statement.NoSuchColumn(def, "partition column", entry.Column, def.PartitionColumns)
		}
		i, err := claim(entry.Column)
		if err != nil {
			return nil, nil, err
		}
		if entry.Value == nil {
			fed = append(fed, i)
			continue
		}
		value, err := env.KeyValue(stmt, entry.Value, columns[i])
		if err != nil {
			return nil, nil, err
		}
		values[i] = expr.NewLiteral(columns[i].Type, value)
	}
	for i := stored; i < len(columns); i++ {
		if values[i] == nil && !slices.Contains(fed, i) {
			return nil, nil, errs.Query("the INSERT must name partition column %s, in its column list or its PARTITION clause", columns[i].Name)
		}
	}
	return values, fed, nil
}

// Store returns the work of writing a query's rows to a table. values has an expression over the
// query's output for each column of the table, or nil for NULL.
func Store(env *statement.Env, q *plan.Query, values []*expr.Expr, write *statement.Write) (*statement.Work, error) {
	project := &plan.Project{Input: q.Root}
	for i, column := range write.Def.AllColumns() {
		value := expr.NewNull(column.Type)
		if values[i] != nil {
			var err error
			if value, err = convert(env, q, values[i], column.Type); err != nil {
				return nil, errs.Query("column %s of %s: %w", column.Name, write.Def.FullName(), err)
			}
		}
		project.Assignments = append(project.Assignments, plan.Assignment{Column: q.NewColumn(column.Name, column.Type), Expr: value})
	}
	q.Root, q.Output = project, project.Columns()

	format := statement.FormatOf(write.Def)
	order, err := format.PlanWrite(env, write, q.Output)
	if err != nil {
		return nil, err
	}
	if format.WritesFiles() {
		q.Storing = &plan.Storing{Columns: len(q.Output), PartitionKeys: len(order)}
	}
	if err := cluster(env, q, order, write.Def); err != nil {
		return nil, err
	}
	return &statement.Work{Plan: q, Target: write.Def.FullName(), Writes: true, Run: func(exec.Output) error {
		writer, err := format.NewWriter(env, write)
		if err != nil {
			return err
		}
		defer writer.Close()
		if err := env.RunInto(q, writer.Files(), writer.Add); err != nil {
			return err
		}
		rows, err := writer.Commit()
		if err == nil {
			env.Report.RowsModified = rows
		}
		return err
	}}, env.Optimize(q)
}

// convert is function.Coerce, which cannot see that a column of the query holds only constants.
func convert(env *statement.Env, q *plan.Query, value *expr.Expr, to types.Type) (_ *expr.Expr, err error) {
	if function.AllowsUnsafeCast(env.Functions, value.Type, to) && plan.FromLiterals(q.Root, value.ID) {
		via := to
		if to.IsText() {
			via = types.String // An explicit cast to CHAR or VARCHAR would cut the text.
		}
		if value, err = function.Cast(env.Functions, value, via); err != nil {
			return nil, err
		}
	}
	return function.Coerce(env.Functions, value, to)
}

// StoredFields returns a query's result as the columns of a new table or file.
func StoredFields(q *plan.Query) ([]types.Field, error) {
	fields, seen := statement.OutputFields(q), map[string]bool{}
	for _, field := range fields {
		if seen[field.Name] {
			return nil, errs.Query("the query has two columns named %s; give one another name with AS", field.Name)
		}
		if seen[field.Name] = true; hasNullType(field.Type) {
			return nil, errs.Query("cannot tell the type of column %s from NULL; write CAST(NULL AS type)", field.Name)
		}
	}
	return fields, nil
}

func hasNullType(t types.Type) bool {
	return t.ID == types.NullID || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return hasNullType(f.Type) })
}
