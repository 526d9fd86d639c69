package spec

import (
	"math"
	"math/big"
	"reflect"
	"strconv"

	"github.com/apache/iceberg-go"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Content is what a file holds.
type Content int

// The contents, numbered as in manifests.
const (
	Data Content = iota
	PositionDeletes
	EqualityDeletes
)

// A Status is what the snapshot that wrote a manifest did to one of its files.
type Status int

// The statuses, numbered as in manifests.
const (
	Existing Status = iota
	Added
	Deleted
)

// Two of the formats of files.
const (
	Parquet = "PARQUET"
	Puffin  = "PUFFIN"
)

// The ids that the specification reserves for fields of delete files, and for row lineage.
const (
	DeletedPathID     = math.MaxInt32 - 101
	DeletedPositionID = math.MaxInt32 - 102
	RowID             = math.MaxInt32 - 107
	LastUpdatedID     = math.MaxInt32 - 108
)

// A File is an entry of a manifest, with all that it inherits filled in.
type File struct {
	Status                 Status
	SnapshotID             int64
	Sequence, FileSequence int64

	Content      Content
	Path, Format string
	SpecID       int
	Partition    []types.Value // for the fields of that spec
	Rows, Bytes  int64

	// Metrics, by field id.
	Sizes, Values, Nulls, NaNs map[int]int64
	Lower, Upper               map[int][]byte

	KeyMetadata  []byte
	SplitOffsets []int64
	EqualityIDs  []int
	SortOrderID  *int
	FirstRowID   *int64
	// Referenced is the one data file that a delete file is about, if it says so.
	Referenced string
	// Offset and Length place a deletion vector in its file.
	Offset, Length int64
}

// A FileKey tells the files of a table apart. One Puffin file may hold many deletion vectors.
type FileKey struct {
	Path   string
	Offset int64
}

// Key returns the file's identity.
func (f *File) Key() FileKey { return FileKey{f.Path, f.Offset} }

// PartitionKey is equal for the files of one partition of one spec.
func (f *File) PartitionKey() string {
	key := strconv.AppendInt(nil, int64(f.SpecID), 10)
	for _, v := range f.Partition {
		key = strconv.AppendBool(append(key, '/'), v.Null)
		key = strconv.AppendQuote(strconv.AppendFloat(append(v.Int.Append(key), ' '), v.Float, 'x', -1, 64), v.Str)
	}
	return string(key)
}

// Target returns the only data file that a file of position deletes is about, or "".
func (f *File) Target() string {
	if lower := string(f.Lower[DeletedPathID]); f.Referenced == "" && lower == string(f.Upper[DeletedPathID]) {
		return lower
	}
	return f.Referenced
}

// Stats returns what the metrics say of a column's stored values.
func (f *File) Stats(id int, t primitive.Type) scan.Stats {
	nulls, counted := f.Nulls[id]
	stats := bounds(t, f.Lower[id], f.Upper[id])
	stats.NoNulls, stats.AllNulls = counted && nulls == 0, counted && nulls > 0 && nulls == f.Values[id]
	return stats
}

func bounds(t primitive.Type, lower, upper []byte) scan.Stats {
	lo, hi := t.Decode(lower), t.Decode(upper)
	// Some writers order UUIDs as signed numbers, and old ones let NaN into bounds.
	if lo.Null || hi.Null || t.Kind == primitive.UUID || math.IsNaN(lo.Float) || math.IsNaN(hi.Float) {
		return scan.Stats{}
	}
	return scan.Stats{Bounded: true, Min: lo, Max: hi, MayHaveNaN: t.SQL().IsFloating()}
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

func fileOf(entry iceberg.ManifestEntry, s *PartitionSpec, partitionTypes []primitive.Type) (*File, error) {
	d := entry.DataFile()
	f := &File{Status: Status(entry.Status()), SnapshotID: entry.SnapshotID(), Sequence: max(entry.SequenceNum(), 0), FileSequence: valueOr(entry.FileSequenceNum(), 0),
		Content: Content(d.ContentType()), Path: d.FilePath(), Format: string(d.FileFormat()), SpecID: s.ID, Rows: d.Count(), Bytes: d.FileSizeBytes(),
		Sizes: d.ColumnSizes(), Values: d.ValueCounts(), Nulls: d.NullValueCounts(), NaNs: d.NaNValueCounts(), Lower: d.LowerBoundValues(), Upper: d.UpperBoundValues(),
		KeyMetadata: d.KeyMetadata(), SplitOffsets: d.SplitOffsets(), EqualityIDs: d.EqualityFieldIDs(), SortOrderID: d.SortOrderID(), FirstRowID: d.FirstRowID(),
		Referenced: valueOr(d.ReferencedDataFile(), ""), Offset: valueOr(d.ContentOffset(), 0), Length: valueOr(d.ContentSizeInBytes(), 0)}
	values := d.Partition()
	for i, field := range s.Fields {
		stored, present := values[field.ID]
		value, ok := fromLibrary(stored, partitionTypes[i])
		if !ok || !present && field.Transform.Name != primitive.Void && partitionTypes[i].Kind != primitive.Unknown {
			return nil, errs.Data("the entry of %s has no valid value for partition field %s", f.Path, field.Name)
		}
		f.Partition = append(f.Partition, value)
	}
	return f, nil
}

// fromLibrary takes a partition value from iceberg-go, which has a Go type for each Avro type.
func fromLibrary(stored any, t primitive.Type) (types.Value, bool) {
	switch v := stored.(type) {
	case nil:
		return types.NullValue, true
	case bool:
		return types.BoolValue(v), true
	case string:
		value, err := t.Store(types.Value{Str: v}, primitive.Zone{})
		return value, err == nil
	case []byte:
		return t.Decode(append([]byte{}, v...)), true
	case iceberg.DecimalLiteral:
		return types.Value{Int: int128.Int{Hi: v.Val.HighBits(), Lo: v.Val.LowBits()}}, true
	case *big.Rat: // a DECIMAL whose Avro type refers to an earlier field's
		scaled := new(big.Rat).Mul(v, new(big.Rat).SetInt(int128.Pow10(t.Scale).Big()))
		unscaled, fits := int128.FromBig(scaled.Num())
		return types.Value{Int: unscaled}, fits && scaled.IsInt()
	case iceberg.Date:
		if t.IsTimestamp() { // The column was promoted.
			return types.Value{Int: types.TimestampOf(int(v), 0)}, true
		}
	}
	switch v := reflect.ValueOf(stored); {
	case v.CanInt():
		return t.FromUnits(v.Int()), true
	case v.CanFloat():
		return types.Value{Float: v.Float()}, true
	case v.Kind() == reflect.Array && v.Type().Elem().Kind() == reflect.Uint8:
		data := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(data), v)
		return t.Decode(data), true
	}
	return types.Value{}, false
}
