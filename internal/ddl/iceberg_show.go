package ddl

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/sql/parser"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

func (t *icebergTable) describe(stmt *ast.Describe) (*statement.Work, error) {
	_, rest, err := resolvePath(t.env, stmt.Path)
	if err != nil {
		return nil, err
	}
	fields, required := catalog.Fields(t.def.Columns), func(i int) bool { return t.Schema.Fields[i].Required }
	if len(rest) > 0 {
		if metadata, _ := t.MetadataTable(t.env.Ctx, rest[0]); metadata != nil {
			fields, required, rest = nil, func(int) bool { return false }, rest[1:]
			for _, c := range metadata.Columns() {
				fields = append(fields, c.Field)
			}
		}
		if len(rest) > 0 {
			return describeNested(fields, rest)
		}
	} else if stmt.Style != ast.DescribePlain {
		work := describeFormatted(t.shown(), fields)
		work.Add(types.Value{Str: "# Partition Transform Information"}, types.NullValue, types.NullValue)
		for _, f := range partitionFields(declaredPartitions(t.Meta)) {
			work.AddText(f.Name, strings.ToUpper(f.Transform.String()), "")
		}
		return work, nil
	}
	work := describeFields(fields)
	work.Columns = append(work.Columns, types.Field{Name: "nullable", Type: types.String})
	for i := range work.Rows {
		work.Rows[i] = append(work.Rows[i], types.Value{Str: fmt.Sprint(!required(i))})
	}
	return work, nil
}

func (t *icebergTable) history(stmt *ast.DescribeHistory) (_ *statement.Work, err error) {
	from, to := int64(math.MinInt64), int64(math.MaxInt64)
	for limit, e := range map[*int64]ast.Expr{&from: stmt.From, &to: stmt.To} {
		if e != nil && err == nil {
			*limit, err = t.millis(stmt, e)
		}
	}
	work := statement.TextTable("creation_time", "snapshot_id", "parent_id", "is_current_ancestor")
	for i, row := range iceberg.History(t.Meta, function.SessionZone(t.env.Options)) {
		if at := t.Meta.SnapshotLog[i].Time; at >= from && at <= to {
			spelled := func(column int, as types.Type) string {
				return strings.ToUpper(string(types.AppendText(nil, as, row[column])))
			}
			work.AddText(spelled(0, types.Timestamp), spelled(1, types.BigInt), spelled(2, types.BigInt), spelled(3, types.Boolean))
		}
	}
	return work, err
}

func (t *icebergTable) showMetadataTables(stmt *ast.ShowMetadataTables) (*statement.Work, error) {
	work, wanted := statement.TextTable("name"), matcher(stmt.Pattern)
	for _, name := range iceberg.MetadataTableNames() {
		if wanted(name) {
			work.AddText(name)
		}
	}
	return work, nil
}

func (t *icebergTable) showCreate(stmt *ast.ShowCreate) (*statement.Work, error) {
	def := t.shown()
	delete(def.Properties, catalogs.MetadataProperty)
	delete(def.Properties, spec.NameMapping)
	var columns, partitions []string
	for _, f := range t.Schema.Fields {
		c := clauses{parser.QuoteIdent(f.SQL().Name), typeSQL(f.Type.SQL())}
		if own := f.Type.Type; f.Type.Nested == 0 && own != primitive.Of(own.SQL()) {
			c[1] = strings.NewReplacer("[", "(", "]", ")").Replace(strings.ToUpper(own.String()))
		}
		c.addIf(f.Required, "NOT NULL")
		if v, err := f.Type.FromJSON(f.WriteDefault); err == nil && !v.Null {
			shown := types.AppendText(nil, f.Type.SQL(), f.Type.Show(v, function.SessionZone(t.env.Options)))
			c.addIf(true, "DEFAULT CAST(%s AS %s)", parser.QuoteString(string(shown)), f.Type.SQL())
		}
		columns = append(columns, strings.Join(c, " ")+commentSQL(f.Doc))
	}
	for _, f := range declaredPartitions(t.Meta) {
		for i, name := range f.Column {
			f.Column[i] = parser.QuoteIdent(strings.ToLower(name))
		}
		text := strings.Join(f.Column, ".")
		if f.Width > 0 {
			text = fmt.Sprintf("%d, %s", f.Width, text)
		}
		if f.Transform != primitive.Identity {
			text = strings.ToUpper(f.Transform) + "(" + text + ")"
		}
		partitions = append(partitions, text)
	}
	work := statement.TextTable("result")
	work.AddText(spellTable(def, columns, partitions))
	return work, checkKind(def, stmt.IsView)
}

func (t *icebergTable) showFiles(stmt *ast.ShowFiles) (*statement.Work, error) {
	work := statement.TextTable("Path", "Size", "Partition", "EC Policy")
	files, err := t.filesIn(stmt, stmt.Partition)
	slices.SortFunc(files, func(a, b *spec.File) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range slices.CompactFunc(files, func(a, b *spec.File) bool { return a.Path == b.Path }) {
		work.AddText(f.Path, byteSize(f.Bytes), "", "NONE")
	}
	return work, err
}

func (t *icebergTable) showPartitions(stmt *ast.ShowPartitions) (*statement.Work, error) {
	if !slices.ContainsFunc(t.Meta.Specs, (*spec.PartitionSpec).Partitions) {
		return nil, statement.NotPartitioned(t.def)
	}
	var conditions []ast.Expr
	if stmt.Where != nil {
		conditions = append(conditions, stmt.Where)
	}
	files, err := t.filesIn(stmt, conditions)
	work := statement.TextTable("Partition", "Number Of Rows", "Number Of Files")
	work.Columns[1].Type, work.Columns[2].Type = types.BigInt, types.BigInt
	for _, p := range iceberg.Partitions(t.Meta, files) {
		s := t.Meta.Spec(p.Example.SpecID)
		var pairs []string
		for i, result := range t.Meta.PartitionTypes(s) {
			value := []byte("null")
			if s.Fields[i].Transform.IsTemporal() {
				result = primitive.Type{Kind: primitive.Int}
			}
			if v := p.Example.Partition[i]; !v.Null {
				value = types.AppendJSONString(nil, result.Text(v))
			}
			pairs = append(pairs, string(types.AppendJSONString(nil, s.Fields[i].Name))+":"+string(value))
		}
		if p.Files[spec.Data] > 0 {
			work.Add(types.Value{Str: "{" + strings.Join(pairs, ",") + "}"}, types.IntValue(p.Rows[spec.Data]-p.Rows[spec.PositionDeletes]),
				types.IntValue(p.Files[spec.Data]+p.Files[spec.PositionDeletes]+p.Files[spec.EqualityDeletes]))
		}
	}
	return work, err
}

func (t *icebergTable) showTableStats(stmt *ast.ShowTableStats) (*statement.Work, error) {
	files, err := t.filesIn(stmt, nil)
	whole := listedPartition{Partition: &catalog.Partition{Layout: catalog.Layout{Format: strings.ToUpper(cmp.Or(t.Meta.Properties[spec.WriteFormat], spec.Parquet))}}}
	for _, f := range files {
		if whole.files = append(whole.files, storage.FileInfo{Size: cmp.Or(f.Length, f.Bytes)}); f.Content == spec.Data {
			whole.Rows += f.Rows
		} else if f.Content == spec.PositionDeletes {
			whole.Rows -= f.Rows
		}
	}
	return partitionStats(t.def, []listedPartition{whole}), err
}

// showColumnStats takes the distinct values that COMPUTE STATS has not counted from other engines' statistics.
func (t *icebergTable) showColumnStats(*ast.ShowColumnStats) (*statement.Work, error) {
	distinct := t.Meta.DistinctValues()
	for i, column := range t.def.Columns {
		if n, ok := distinct[int(column.ID)]; ok && column.Stats == nil {
			stats := catalog.TypeStats(column.Type)
			stats.Distinct, t.def.Columns[i].Stats = n, &stats
		}
	}
	return columnStats(t.def)
}

// computeStats also records sketches in the table, for other engines.
func (t *icebergTable) computeStats(stmt *ast.ComputeStats) (*statement.Work, error) {
	if err := t.mirror(t.Meta); err != nil {
		return nil, err
	}
	work, err := computeStats(t.env, stmt)
	if err != nil || t.Snapshot == nil || stmt.Sample != nil {
		return work, err
	}
	measure := work.Run
	work.Run = func(out exec.Output) error {
		if err := measure(out); err != nil {
			return err
		}
		return t.writeSketches(stmt)
	}
	return work, nil
}

func (t *icebergTable) writeSketches(stmt *ast.ComputeStats) error {
	t.env.Options.Timezone = "UTC" // Sketches are of the stored values.
	measured := t.At(t.Snapshot)
	q, scan, fields := &plan.Query{}, &plan.Scan{Table: measured}, measured.Schema.Fields
	var ids []int
	var sketches []*spec.Sketch
	for i, f := range fields {
		if f.Type.Nested == 0 && (stmt.Columns == nil || slices.Contains(names(stmt.Columns), f.SQL().Name)) {
			scan.Read, scan.Positions = append(scan.Read, q.NewColumn(f.Name, f.Type.SQL())), append(scan.Positions, i)
			ids, sketches = append(ids, f.ID), append(sketches, &spec.Sketch{})
		}
	}
	q.Root, q.Output = scan, slices.Clone(scan.Read)
	if err := t.env.Optimize(q); err != nil || ids == nil {
		return err
	}
	locks := make([]sync.Mutex, len(ids))
	if err := t.env.Run(q, func(_ int, a *vector.Arena, rows vector.Batch) error {
		for i, v := range rows.Columns {
			own := spec.Find(fields, ids[i]).Type.Type
			stored, err := own.StoreAll(a, v, primitive.Zone{}, false)
			if err != nil {
				return err
			}
			locks[i].Lock()
			sketches[i].AddAll(own, stored)
			locks[i].Unlock()
		}
		return nil
	}); err != nil {
		return err
	}
	return t.env.Change(t.Table, func(tx *iceberg.Tx) error { return tx.SetStatistics(ids, sketches) })
}
