package spec

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/types"
)

// Manifests are written with the Avro library itself. iceberg-go gives every DECIMAL of a partition
// the same Avro name, so it cannot write a spec that has two.

// A record is an Avro value, or a part of an Avro schema.
type record = map[string]any

// WriteManifest writes files of one spec, which are all data or all deletes, for a snapshot.
func (m *Metadata) WriteManifest(ctx context.Context, store *storage.Store, path string, snapshotID int64, files []*File) (Manifest, error) {
	s, content := m.Spec(files[0].SpecID), iceberg.ManifestContentData
	if files[0].Content != Data {
		content = iceberg.ManifestContentDeletes
	}
	var out bytes.Buffer
	w, err := m.newManifestWriter(&out, s, content)
	if err != nil {
		return Manifest{}, err
	}
	var counts [Deleted + 1]int32
	var rows [Deleted + 1]int64
	const inherited = -1 // from the commit
	partitionTypes, oldest := m.PartitionTypes(s), int64(inherited)
	for _, f := range files {
		if err := w.Encode(f.entry(s, partitionTypes, snapshotID)); err != nil {
			return Manifest{}, fmt.Errorf("cannot list %s in a manifest: %w", f.Path, err)
		}
		counts[f.Status], rows[f.Status] = counts[f.Status]+1, rows[f.Status]+f.Rows
		if f.Status == Existing && (oldest == inherited || f.Sequence < oldest) {
			oldest = f.Sequence
		}
	}
	if err := w.Close(); err != nil {
		return Manifest{}, err
	}
	written := iceberg.NewManifestFile(m.Version, path, int64(out.Len()), int32(s.ID), snapshotID).Content(content).SequenceNum(inherited, oldest).
		AddedFiles(counts[Added]).ExistingFiles(counts[Existing]).DeletedFiles(counts[Deleted]).
		AddedRows(rows[Added]).ExistingRows(rows[Existing]).DeletedRows(rows[Deleted]).Partitions(summarize(files, partitionTypes))
	return Manifest{written.Build()}, store.WriteFile(ctx, path, out.Bytes())
}

func (m *Metadata) newManifestWriter(out *bytes.Buffer, s *PartitionSpec, content iceberg.ManifestContent) (*ocf.Writer, error) {
	columns := *m.Schema()
	for _, f := range s.Fields { // The header's schema has to give each partition field a type.
		if Find(columns.Fields, f.SourceID) == nil {
			columns.Fields = append(slices.Clip(columns.Fields), Field{ID: f.SourceID, Name: fmt.Sprint("dropped_", f.SourceID), Type: Type{Type: m.SourceType(f)}})
		}
	}
	columnsText, columnsErr := json.Marshal(columns)
	specText, specErr := json.Marshal(append([]PartitionField{}, s.Fields...))
	schemaText, schemaErr := json.Marshal(m.entrySchema(s))
	schema, err := avro.Parse(string(schemaText))
	if err := errors.Join(columnsErr, specErr, schemaErr, err); err != nil {
		return nil, err
	}
	number := func(n int) []byte { return []byte(strconv.Itoa(n)) }
	return ocf.NewWriter(out, schema, ocf.WithSchema(string(schemaText)), ocf.WithCodec(ocf.DeflateCodec(-1)), ocf.WithMetadata(map[string][]byte{
		"schema": columnsText, "schema-id": number(columns.ID), "partition-spec": specText, "partition-spec-id": number(s.ID),
		"format-version": number(m.Version), "content": []byte(content.String())}))
}

func required(id int, name string, t any) record {
	return record{"field-id": id, "name": name, "type": t}
}

func optional(id int, name string, t any) record {
	if t != "null" {
		t = []any{"null", t}
	}
	return record{"field-id": id, "name": name, "type": t, "default": nil}
}

func recordOf(name string, fields ...record) record {
	return record{"type": "record", "name": name, "fields": append([]record{}, fields...)}
}

// entrySchema follows the section "Manifests" of the specification.
func (m *Metadata) entrySchema(s *PartitionSpec) record {
	var partition []record
	for i, t := range m.PartitionTypes(s) {
		partition = append(partition, optional(s.Fields[i].ID, avroName(s.Fields[i].Name), avroType(t, s.Fields[i].ID)))
	}
	byColumn := func(id int, name string, keyID int, value string) record {
		pair := recordOf(fmt.Sprintf("k%d_v%d", keyID, keyID+1), required(keyID, "key", "int"), required(keyID+1, "value", value))
		return optional(id, name, record{"type": "array", "logicalType": "map", "items": pair})
	}
	list := func(id int, name, item string) record {
		return optional(id, name, record{"type": "array", "items": item, "element-id": id + 1})
	}
	when := func(applies bool, fields ...record) []record {
		if applies {
			return fields
		}
		return nil
	}
	file := slices.Concat(when(m.Version > 1, required(134, "content", "int")),
		[]record{required(100, "file_path", "string"), required(101, "file_format", "string"), required(102, "partition", recordOf("r102", partition...)),
			required(103, "record_count", "long"), required(104, "file_size_in_bytes", "long")},
		when(m.Version == 1, required(105, "block_size_in_bytes", "long")),
		[]record{byColumn(108, "column_sizes", 117, "long"), byColumn(109, "value_counts", 119, "long"), byColumn(110, "null_value_counts", 121, "long"),
			byColumn(137, "nan_value_counts", 138, "long"), byColumn(125, "lower_bounds", 126, "bytes"), byColumn(128, "upper_bounds", 129, "bytes"),
			optional(131, "key_metadata", "bytes"), list(132, "split_offsets", "long"), optional(140, "sort_order_id", "int")},
		when(m.Version > 1, list(135, "equality_ids", "int"), optional(143, "referenced_data_file", "string")),
		when(m.Version > 2, optional(142, "first_row_id", "long"), optional(144, "content_offset", "long"), optional(145, "content_size_in_bytes", "long")))
	return recordOf("manifest_entry", slices.Concat([]record{required(0, "status", "int")}, when(m.Version == 1, required(1, "snapshot_id", "long")),
		when(m.Version > 1, optional(1, "snapshot_id", "long"), optional(3, "sequence_number", "long"), optional(4, "file_sequence_number", "long")),
		[]record{required(2, "data_file", recordOf("r2", file...))})...)
}

var notInAvroNames = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]`)

// avroName respells what Avro forbids. Readers go by the ids of fields.
func avroName(name string) string {
	return notInAvroNames.ReplaceAllStringFunc(name, func(c string) string { return fmt.Sprintf("_x%X", c) })
}

// decimalBytes is the least that holds every value of a precision, with its sign.
func decimalBytes(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

// avroType follows the specification's appendix on Avro.
func avroType(t primitive.Type, fieldID int) any {
	name := fmt.Sprint("fixed_", fieldID)
	switch t.Kind {
	case primitive.Unknown:
		return "null"
	case primitive.Binary:
		return "bytes"
	case primitive.Date:
		return record{"type": "int", "logicalType": "date"}
	case primitive.Time:
		return record{"type": "long", "logicalType": "time-micros"}
	case primitive.Timestamp, primitive.TimestampTZ:
		return record{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": t.IsInstant()}
	case primitive.TimestampNS, primitive.TimestampTZNS:
		return record{"type": "long", "logicalType": "timestamp-nanos", "adjust-to-utc": t.IsInstant()}
	case primitive.Decimal:
		return record{"type": "fixed", "name": name, "size": decimalBytes(t.Precision), "logicalType": "decimal", "precision": t.Precision, "scale": t.Scale}
	case primitive.UUID:
		return record{"type": "fixed", "name": name, "size": 16, "logicalType": "uuid"}
	case primitive.Fixed:
		return record{"type": "fixed", "name": name, "size": t.Length}
	}
	return t.String()
}

func avroValue(v types.Value, t primitive.Type) any {
	if v.Null {
		return nil
	}
	switch t.Kind {
	case primitive.Boolean:
		return v.IsTrue()
	case primitive.Int, primitive.Date:
		return int32(t.Units(v))
	case primitive.Float:
		return float32(v.Float)
	case primitive.Double:
		return v.Float
	case primitive.Decimal:
		digits := t.Append(nil, v)
		return append(bytes.Repeat([]byte{byte(v.Int.Hi >> 63)}, max(decimalBytes(t.Precision)-len(digits), 0)), digits...)
	case primitive.String:
		return v.Str
	case primitive.UUID, primitive.Binary, primitive.Fixed:
		return []byte(v.Str)
	}
	return t.Units(v)
}

type metric[T any] struct {
	Column int `avro:"key"`
	Value  T   `avro:"value"`
}

func metrics[T any](byColumn map[int]T) (list []metric[T]) {
	for _, id := range slices.Sorted(maps.Keys(byColumn)) {
		list = append(list, metric[T]{id, byColumn[id]})
	}
	return list
}

// entry has the fields of all versions. Those that it leaves out are NULL.
func (f *File) entry(s *PartitionSpec, partitionTypes []primitive.Type, snapshotID int64) record {
	const unusedBlockBytes = 64 << 20
	partition := record{}
	for i, v := range f.Partition {
		partition[avroName(s.Fields[i].Name)] = avroValue(v, partitionTypes[i])
	}
	file := record{"content": int(f.Content), "file_path": f.Path, "file_format": f.Format, "partition": partition, "record_count": f.Rows,
		"file_size_in_bytes": f.Bytes, "block_size_in_bytes": unusedBlockBytes, "sort_order_id": f.SortOrderID, "first_row_id": f.FirstRowID}
	set := func(name string, value any, present bool) {
		if present {
			file[name] = value
		}
	}
	for name, counts := range map[string]map[int]int64{"column_sizes": f.Sizes, "value_counts": f.Values, "null_value_counts": f.Nulls, "nan_value_counts": f.NaNs} {
		set(name, metrics(counts), len(counts) > 0)
	}
	set("lower_bounds", metrics(f.Lower), len(f.Lower) > 0)
	set("upper_bounds", metrics(f.Upper), len(f.Upper) > 0)
	set("key_metadata", f.KeyMetadata, f.KeyMetadata != nil)
	set("split_offsets", f.SplitOffsets, f.SplitOffsets != nil)
	set("equality_ids", f.EqualityIDs, f.EqualityIDs != nil)
	set("referenced_data_file", f.Referenced, f.Referenced != "")
	set("content_offset", f.Offset, f.Format == Puffin)
	set("content_size_in_bytes", f.Length, f.Format == Puffin)
	entry := record{"status": int(f.Status), "snapshot_id": snapshotID, "data_file": file}
	if f.Status == Existing {
		entry["snapshot_id"] = f.SnapshotID
	}
	if f.Status != Added { // A new file inherits its numbers from the commit.
		entry["sequence_number"], entry["file_sequence_number"] = f.Sequence, f.FileSequence
	}
	return entry
}

// summarize returns what a manifest list says of each partition field, for pruning.
func summarize(files []*File, partitionTypes []primitive.Type) []iceberg.FieldSummary {
	summaries := make([]iceberg.FieldSummary, len(partitionTypes))
	for i, t := range partitionTypes {
		var ordered []types.Value
		summary, hasNaN := &summaries[i], false
		for _, f := range files {
			switch v := f.Partition[i]; {
			case v.Null:
				summary.ContainsNull = true
			case math.IsNaN(v.Float):
				hasNaN = true
			default:
				ordered = append(ordered, v)
			}
		}
		if summary.ContainsNaN = &hasNaN; ordered != nil {
			summary.LowerBound = new(t.Append([]byte{}, slices.MinFunc(ordered, types.Value.Compare)))
			summary.UpperBound = new(t.Append([]byte{}, slices.MaxFunc(ordered, types.Value.Compare)))
		}
	}
	return summaries
}
