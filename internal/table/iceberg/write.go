package iceberg

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/parquet"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/fanout"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	defaultFileBytes = 256 << 20
	// maxFolderBytes keeps a long partition value within what file systems allow. Nothing reads the name.
	maxFolderBytes = 200
)

// ClusterBy checks that the table can be written, and returns the expressions over a row of its
// columns whose equal values should reach a Tx together.
func (t *Table) ClusterBy(functions *function.Context, row []expr.Column) (keys []*expr.Expr, err error) {
	if wanted := t.Meta.Properties[spec.WriteFormat]; wanted != "" && !t.Meta.Says(spec.WriteFormat, spec.Parquet) {
		return nil, errs.Query("%s asks for %s files, and only Parquet can be written; set '%s'='parquet'", t.Title, wanted, spec.WriteFormat)
	}
	for _, f := range t.Meta.Spec(t.Meta.SpecID).Fields {
		if f.Transform.Name == primitive.Void {
			continue
		}
		path, source := spec.Path(t.Schema.Fields, f.SourceID), t.Meta.SourceType(f)
		if path == nil || !f.Transform.Fits(source) {
			return nil, errs.Query("%s is partitioned by %s of field %d, which cannot be computed", t.Title, f.Transform, f.SourceID)
		}
		key := row[path[0]].Ref()
		for _, i := range path[1:] {
			key = &expr.Expr{Op: expr.Field, Index: i, Type: key.Type.Fields[i].Type, Args: []*expr.Expr{key}}
		}
		if f.Transform.Name != primitive.Identity {
			if key, err = function.IcebergPartition(functions, key, source, f.Transform); err != nil {
				return nil, err
			}
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// PartitionPath spells a file's partition as folders.
func PartitionPath(m *spec.Metadata, f *spec.File) string {
	var folders []string
	for i, field := range m.Spec(f.SpecID).Fields {
		folder := url.QueryEscape(field.Name) + "=" + url.QueryEscape(field.Transform.Text(m.SourceType(field), f.Partition[i]))
		folders = append(folders, folder[:min(len(folder), maxFolderBytes)])
	}
	return strings.Join(folders, "/")
}

func (tx *Tx) dataFolder(f *spec.File) string {
	m := tx.table.Meta
	return storage.Join(cmp.Or(m.Properties[spec.DataPath], storage.Join(m.Location, "data")), PartitionPath(m, f))
}

// writeLayout returns how Parquet files hold fields, in their stored form.
func (tx *Tx) writeLayout(fields []spec.Field) *format.Layout {
	m, opts := tx.table.Meta, *tx.Options
	if opts.ParquetTimestampType, opts.StrictMode = options.Int64Micros, true; opts.CompressionCodec == "" {
		opts.CompressionCodec = strings.ToLower(m.Properties[spec.Codec])
		if opts.CompressionCodec == "zstd" {
			opts.CompressionLevel = int(m.Number(spec.CodecLevel, 0))
		}
	}
	layout := &format.Layout{Options: &opts, Properties: m.Properties, Annotations: map[int32]format.Annotation{}}
	layout.Columns = storedFields(fields, func(f spec.Field) string {
		note := format.Annotation{Required: f.Required, Instant: f.Type.IsInstant(), Nanos: f.Type.InNanos(),
			TimeOfDay: f.Type.Kind == primitive.Time, FixedBytes: f.Type.Length, UUID: f.Type.Kind == primitive.UUID}
		if note.UUID {
			note.FixedBytes = 16
		}
		layout.Annotations[int32(f.ID)] = note
		return f.Name
	})
	return layout
}

func init() { gob.Register(encoding{}) }

// An encoding implements fanout.Encoding.
type encoding struct {
	Fields  []spec.Field
	Spec    *spec.PartitionSpec
	Layout  *format.Layout
	Options *options.Options
	Bytes   int64
}

// NewSink starts the one stream of new rows. They have the table's columns, and with lineage, then
// RowID and LastUpdated, which are NULL where they are to be given anew.
func (tx *Tx) NewSink(lineage bool) *fanout.Writer {
	m := tx.table.Meta
	e := encoding{Fields: tx.table.Schema.Fields, Spec: m.Spec(m.SpecID), Options: tx.Options,
		Bytes: cmp.Or(tx.Options.ParquetFileSize, m.Number(spec.TargetFileBytes, 0), defaultFileBytes)}
	if lineage {
		e.Fields = slices.Concat(e.Fields, lineageFields)
	}
	e.Layout = tx.writeLayout(e.Fields)
	create := func(ctx context.Context, partition []types.Value) (fanout.File, error) {
		return tx.createFile(ctx, e, partition)
	}
	tx.writer = fanout.New(tx.ctx, fanout.Config{Files: fanout.Files{Encoding: e, Create: create}, Memory: tx.Memory, Workers: tx.Workers})
	return tx.writer
}

func (e encoding) FileBytes() int64 { return e.Bytes }

func (e encoding) Format([]types.Value) (format.Writable, *format.Layout, error) {
	return parquet.Format{}, e.Layout, nil
}

func (e encoding) Split(a *vector.Arena, rows vector.Batch) (stored vector.Batch, keys []*vector.Vector, err error) {
	stored = vector.Batch{Len: rows.Len, Columns: a.Vectors(len(e.Fields))}
	zone := function.SessionZone(e.Options)
	store := func(t primitive.Type, v *vector.Vector) (*vector.Vector, error) {
		return t.StoreAll(a, v, zone, e.Options.StrictMode)
	}
	for i, f := range e.Fields {
		if stored.Columns[i], err = mapScalars(a, f.Type, rows.Columns[i], store); err != nil {
			return stored, nil, fmt.Errorf("column %s: %w", f.Name, err)
		}
	}
	keys = a.Vectors(len(e.Spec.Fields))
	for i, f := range e.Spec.Fields {
		if f.Transform.Name == primitive.Void {
			keys[i] = vector.Constant(a, types.Int, types.NullValue, rows.Len)
			continue
		}
		path := spec.Path(e.Fields, f.SourceID)
		if keys[i], err = f.Transform.ApplyAll(a, spec.Find(e.Fields, f.SourceID).Type.Type, descend(stored.Columns[path[0]], path[1:])); err != nil {
			return stored, nil, err
		}
	}
	return stored, keys, nil
}

func (tx *Tx) createFile(ctx context.Context, e encoding, partition []types.Value) (fanout.File, error) {
	f := &spec.File{Status: spec.Added, Format: spec.Parquet, SpecID: e.Spec.ID, Partition: partition}
	f.Path = tx.newPath(tx.dataFolder(f), ".parquet")
	file, err := tx.store.Create(ctx, f.Path)
	return fanout.File{WriteCloser: file, Finished: func(summary fanout.Summary) {
		f.Rows, f.Bytes = summary.Rows, summary.Bytes
		recordMetrics(f, summary.Metrics, e.Fields, func(name string) string {
			return strings.ToLower(cmp.Or(tx.table.Meta.Properties[spec.ColumnMetrics+name], tx.table.Meta.Properties[spec.DefaultMetrics], "truncate(16)"))
		})
		tx.AddFile(f)
	}}, err
}

// AddFile adds a data file that exists.
func (tx *Tx) AddFile(f *spec.File) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.added = append(tx.added, f)
}

// recordMetrics keeps as much of each column's metrics as its mode allows.
func recordMetrics(f *spec.File, metrics []format.Metrics, fields []spec.Field, modeOf func(column string) string) {
	f.Sizes, f.Values, f.Nulls, f.NaNs = map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
	f.Lower, f.Upper = map[int][]byte{}, map[int][]byte{}
	for _, m := range metrics {
		id := int(m.FieldID)
		mode, t := modeOf(strings.Join(spec.Names(fields, id), ".")), spec.Find(fields, id).Type.Type
		if f.Sizes[id] = m.Bytes; m.Repeated || mode == "none" {
			continue
		}
		if f.Values[id], f.Nulls[id] = m.Values, m.Nulls; m.Type.IsFloating() {
			f.NaNs[id] = m.NaNs
		}
		if m.Min.Null || mode == "counts" || t.Kind == primitive.String && (!utf8.ValidString(m.Min.Str) || !utf8.ValidString(m.Max.Str)) {
			continue
		}
		length, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(mode, "truncate("), ")"))
		if cut := (primitive.Transform{Name: primitive.Truncate, Width: length}); err == nil && cut.Fits(t) && m.Type.StoredAsBytes() {
			m.Min, m.Max = cut.Apply(t, m.Min), cutUpward(t, m.Max, cut.Apply(t, m.Max).Str)
		}
		if f.Lower[id] = t.Append([]byte{}, m.Min); !m.Max.Null {
			f.Upper[id] = t.Append([]byte{}, m.Max)
		}
	}
}

// cutUpward returns a value no longer than a prefix of whole that is not less than whole, or NULL if there is none.
func cutUpward(t primitive.Type, whole types.Value, prefix string) types.Value {
	if prefix == whole.Str {
		return whole
	}
	for prefix != "" {
		if t.Kind == primitive.Binary {
			last := prefix[len(prefix)-1]
			if prefix = prefix[:len(prefix)-1]; last < 0xFF {
				return types.Value{Str: prefix + string([]byte{last + 1})}
			}
			continue
		}
		last, size := utf8.DecodeLastRuneInString(prefix)
		if prefix = prefix[:len(prefix)-size]; utf8.ValidRune(last + 1) {
			return types.Value{Str: prefix + string(last+1)}
		}
	}
	return types.NullValue
}
