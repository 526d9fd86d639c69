package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/formats"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
)

// An opener turns the data files of one scan into splits.
type opener struct {
	table     *Table
	contents  *contents
	env       *table.Env
	columns   []table.Column
	zone      primitive.Zone
	converted []bool // for each of the table's columns, whether it is shown otherwise than stored
	// fields are read from files: the table's, its row lineage, then what only equality deletes need.
	fields   []spec.Field
	layout   *format.Layout
	equality map[string]*equalitySet // by equalityKey
	defaults bool                    // some field has an initial default
}

func newOpener(t *Table, c *contents, env *table.Env) (*opener, error) {
	o := &opener{table: t, contents: c, env: env, columns: t.Columns(), fields: slices.Clone(t.Schema.Fields), equality: map[string]*equalitySet{}}
	if t.HasLineage() {
		o.fields = append(o.fields, lineageFields...)
	}
	for _, f := range c.deletes.all {
		if f.Content == spec.EqualityDeletes {
			if err := o.addEqualityDeletes(f); err != nil {
				return nil, err
			}
		}
	}
	o.zone = function.SessionZone(env.Options)
	for _, f := range t.Schema.Fields {
		o.converted = append(o.converted, !looksStored(f.Type, o.zone))
	}
	opts := *env.Options
	opts.Timezone = "UTC"
	opts.AbortOnError = true // A skipped page would bring deleted rows back, or lose rows in a rewrite.
	opts.ParquetSchemaResolution, opts.ORCSchemaResolution = options.ResolveByName, options.ResolveByName
	o.layout, o.defaults = &format.Layout{Columns: storedFields(o.fields, lowerName), Options: &opts}, hasInitialDefault(o.fields)
	for column, narrowed := range t.Narrowed {
		if column < len(t.Schema.Fields) && len(o.equality) == 0 { // Equality deletes may compare any field.
			markUnread(o.layout.Columns[column].Type.Fields, narrowed.Fields)
		}
	}
	if text, ok := t.Meta.Properties[spec.NameMapping]; ok {
		var mapping []spec.MappedName
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return nil, errs.Data("the property %s of %s is not valid: %w", spec.NameMapping, t.Title, err)
		}
		o.layout.FormerNames = map[string][]string{}
		mapNames(o.layout.Columns, mapping, o.layout.FormerNames)
	}
	return o, nil
}

func markUnread(fields, marked []types.Field) {
	for i, f := range marked {
		fields[i].Unread = f.Unread
		markUnread(fields[i].Type.Fields, f.Type.Fields)
	}
}

func hasInitialDefault(fields []spec.Field) bool {
	return slices.ContainsFunc(fields, func(f spec.Field) bool { return f.InitialDefault != nil || hasInitialDefault(f.Type.Fields) })
}

// mapNames gives fields the names that they have in files without ids. One that the mapping lacks
// gets a name that no file has, or it would show the values of a dropped field of its name.
func mapNames(fields []types.Field, mapping []spec.MappedName, otherNames map[string][]string) {
	for i := range fields {
		f := &fields[i]
		at := slices.IndexFunc(mapping, func(m spec.MappedName) bool { return m.ID == int(f.ID) && len(m.Names) > 0 })
		if at < 0 {
			f.Name += " (field " + strconv.Itoa(int(f.ID)) + ")"
			continue
		}
		f.Name = strings.ToLower(mapping[at].Names[0])
		for _, name := range mapping[at].Names[1:] {
			if otherNames != nil {
				otherNames[f.Name] = append(otherNames[f.Name], strings.ToLower(name))
			}
		}
		mapNames(f.Type.Fields, mapping[at].Fields, nil)
	}
}

func formatOf(f *spec.File) (format.Format, error) {
	entry := formats.Named(f.Format)
	if entry == nil || entry.Reader == nil || f.KeyMetadata != nil {
		return nil, errs.Query("%s is encrypted, or in a format that cannot be read: %s", f.Path, f.Format)
	}
	return entry.Reader, nil
}

// storedSplits returns the splits of a data or delete file, whose readers know their place in it.
func storedSplits(ctx context.Context, store *storage.Store, f *spec.File, layout *format.Layout) ([]scan.Split, storage.FileInfo, error) {
	reader, err := formatOf(f)
	if err != nil {
		return nil, storage.FileInfo{}, err
	}
	info, err := store.StatFile(ctx, f.Path)
	if err != nil {
		return nil, info, err
	}
	splits, err := reader.Splits(ctx, store, info, layout)
	if err != nil {
		return nil, info, err
	}
	var rows int64
	for _, s := range splits {
		n, exact := s.Rows()
		if rows += n; !exact {
			return []scan.Split{&chain{parts: splits, rows: f.Rows}}, info, nil
		}
	}
	if rows != f.Rows {
		return nil, info, errs.Data("%s has %d rows, but its manifest says %d", f.Path, rows, f.Rows)
	}
	return splits, info, nil
}

func (o *opener) open(ctx context.Context, f listedFile) ([]scan.Split, error) {
	stored, info, err := storedSplits(ctx, o.env.Store, f.File, o.layout)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; restore the file, or give up its rows with ALTER TABLE ... EXECUTE REPAIR_METADATA()", err)
	} else if err != nil {
		return nil, err
	}
	file := &dataFile{opener: o, listedFile: f}
	if err := file.findConstants(ctx, info); err != nil {
		return nil, err
	}
	byPosition, byEquality := o.contents.deletes.of(f.File)
	deleted, err := deletedPositions(ctx, o.env.Store, f.File, byPosition)
	if err != nil {
		return nil, err
	}
	if o.table.Limited {
		more := roaring64.New()
		if err := more.UnmarshalBinary(o.table.Only[f.Path]); err != nil {
			return nil, err
		}
		deleted = deleted.union(&positions{more, strconv.FormatUint(xxh3.Hash(o.table.Only[f.Path]), 36)})
	}
	var sets []*equalitySet
	for _, d := range byEquality {
		if set := o.equality[o.equalityKey(d)]; !slices.Contains(sets, set) {
			sets = append(sets, set)
		}
	}
	splits, first := make([]scan.Split, 0, len(stored)), int64(0)
	for _, inner := range stored {
		rows, exact := inner.Rows()
		live := &liveSplit{Split: inner, file: file, equality: sets, rows: rows - deleted.countIn(first, first+rows)}
		if first += rows; live.rows < rows {
			live.deleted = deleted
		}
		var visible scan.Split = live
		switch cache := o.env.Cache; {
		case live.rows == 0:
			continue
		case cache == nil:
		case live.deleted != nil && sets == nil && exact && !o.table.Limited:
			visible = cache.Wrap(live, false) // Deletes then cost nothing after the first read.
		default:
			live.Split = cache.Wrap(inner, false)
		}
		splits = append(splits, &split{Split: visible, file: file})
	}
	return splits, nil
}

// A dataFile is a file of a scan.
type dataFile struct {
	*opener
	listedFile
	constants map[int]types.Value // the stored values of the table's columns that need not be read
}

// findConstants takes the values of identity partitions, which the files of a converted table do not
// hold, and the defaults of the columns that were added after the file was written.
func (f *dataFile) findConstants(ctx context.Context, info storage.FileInfo) error {
	fields := f.table.Schema.Fields
	set := func(column int, v types.Value) {
		if f.constants == nil {
			f.constants = map[int]types.Value{}
		}
		f.constants[column] = v
	}
	if f.defaults {
		inFile, err := fieldsInFile(ctx, f.env, f.File, info)
		if err != nil {
			return err
		}
		for column, field := range fields {
			at := slices.IndexFunc(inFile, func(stored types.Field) bool {
				return int(stored.ID) == field.ID || stored.ID == 0 && stored.Name == f.layout.Columns[column].Name
			})
			if at < 0 && field.InitialDefault != nil && field.Type.Nested == 0 {
				v, err := field.Type.FromJSON(field.InitialDefault)
				if err != nil {
					return errs.Data("the default of column %s: %w", field.Name, err)
				}
				set(column, v)
			} else if at < 0 && field.InitialDefault != nil || at >= 0 && lacksDefaulted(field.Type.Fields, inFile[at].Type.Fields) {
				return errs.Query("%s needs a default inside the nested column %s, which is not supported", f.Path, field.Name)
			}
		}
	}
	for i, p := range f.table.Meta.Spec(f.SpecID).Fields {
		if path := spec.Path(fields, p.SourceID); len(path) == 1 && p.Transform.Name == primitive.Identity {
			set(path[0], f.Partition[i])
		}
	}
	return nil
}

// lacksDefaulted reports whether a file lacks a nested field that has an initial default.
func lacksDefaulted(fields []spec.Field, inFile []types.Field) bool {
	for i, f := range fields {
		at := slices.IndexFunc(inFile, func(stored types.Field) bool { return int(stored.ID) == f.ID })
		if at < 0 && i < len(inFile) && inFile[i].ID == 0 {
			at = i // the parts of a collection
		}
		if at < 0 && f.InitialDefault != nil || at >= 0 && lacksDefaulted(f.Type.Fields, inFile[at].Type.Fields) {
			return true
		}
	}
	return false
}

func fieldsInFile(ctx context.Context, env *table.Env, f *spec.File, info storage.FileInfo) ([]types.Field, error) {
	reader, err := formatOf(f)
	inferrer, ok := reader.(format.Inferrer)
	if err != nil || !ok {
		return nil, errs.Query("cannot tell which columns %s holds", f.Path)
	}
	layout, err := inferrer.Infer(ctx, env.Store, []storage.FileInfo{info}, env.Options)
	if err != nil {
		return nil, err
	}
	return layout.Columns, nil
}

// constant returns the value of a column that is the same throughout the file.
func (f *dataFile) constant(column int) (types.Value, bool) {
	if column < len(f.table.Schema.Fields) {
		v, ok := f.constants[column]
		if ok {
			v = f.fields[column].Type.Show(v, f.zone)
		}
		return v, ok
	}
	switch Virtual(column - len(f.table.Schema.Fields)) {
	case FileName:
		return types.Value{Str: f.Path}, true
	case FileID:
		return types.IntValue(f.id), true
	case SpecID:
		return types.IntValue(int64(f.SpecID)), true
	case SerializedPartition:
		return types.Value{Str: PartitionPath(f.table.Meta, f.File)}, true
	case DataSequence:
		return types.IntValue(f.Sequence), true
	case FirstRowID:
		return optional(f.FirstRowID), true
	case LastUpdated:
		if f.FirstRowID == nil && f.table.Limited { // Being rewritten does not make a row from before version 3 a changed one.
			return types.IntValue(f.Sequence), true
		}
		fallthrough
	case RowID:
		return types.NullValue, f.FirstRowID == nil
	}
	return types.Value{}, false
}

func optional[T int | int64](p *T) types.Value {
	if p == nil {
		return types.NullValue
	}
	return types.IntValue(int64(*p))
}
